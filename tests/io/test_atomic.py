import pytest

from cjl_mm.io import atomic_path, write_atomically


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_atomically(path := tmp_path / "new folder" / "a.txt", "old")

    def fail_halfway():
        with atomic_path(path) as partial:
            partial.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]
