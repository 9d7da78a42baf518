"""Films that arrive during a review."""

import io
import shutil

import pytest

from cjl_mm.exceptions import FilmError
from cjl_mm.io import read_result
from cjl_mm.review import open_review

pytestmark = pytest.mark.slow


def names(session):
    return sorted(film.name for film in session.overview().films)


def settled(session):
    for _ in range(2):  # a file is read once it has stayed the same from one look to the next
        session.intake.look()
    return session.overview()


def test_an_upload_is_stored_under_a_safe_name_and_overwrites_nothing(detector, batch):
    first, second, third = (it.read_bytes() for it in sorted(batch.glob("films/warp*")))
    with open_review(detector, [], out := batch / "new") as session:
        ids = [
            session.upload(name, io.BytesIO(content)).id
            for name, content in [
                ("../..\\.王?.png", first),
                ("王_.png", second),
                ("again.png", first),
                ("NUL", third),
            ]
        ]
        with pytest.raises(FilmError, match=r"^letter\.png: not an image"):
            session.upload("letter.png", io.BytesIO(b"Dear colleague"))
        overview = settled(session)
    stored = {it.name: it.read_bytes() for it in (out / "added-films").iterdir()}
    assert stored == {"王_.png": first, "王_-2.png": second, "_NUL": third}
    assert [film.id for film in overview.films] == [ids[2], ids[1], ids[3]]
    assert (overview.refusals, overview.passed_over) == ([], [])
    with open_review(detector, [batch / "films/ruler.png"], out) as session:
        assert len(session.digests) == 4


def test_the_list_follows_the_folder(detector, batch):
    (films := batch / "later").mkdir()
    (films / "a.png").write_text("not yet a film")
    with open_review(detector, [films], out := batch / "new") as session:
        assert (names(session), len(session.refusals)) == ([], 1)
        shutil.copy(batch / "films/warp0.png", films / "a.png")
        assert (settled(session).refusals, names(session)) == ([], ["a.png"])
        session.edit(session.digests[0], dict(kind="reviewed", before=False, after=True))

        shutil.copy(films / "a.png", films / "0 copy.png")
        for name in ("notes.txt", "more.zip"):
            (films / name).write_text("something")
        passed_over = sorted(settled(session).passed_over)
        assert [line.removeprefix(f"{films}/") for line in passed_over] == [
            "0 copy.png: repeats another film",
            "more.zip: is an archive; unpack it if it holds films",
            "notes.txt: is not a film",
        ]
        (films / "0 copy.png").unlink()
        (films / "a.png").rename(films / "b.png")
        assert [(it.name, it.reviewed) for it in settled(session).films] == [("b.png", True)]
        shutil.copy(batch / "films/warp1.png", films / "b.png")
        assert [(it.name, it.reviewed) for it in settled(session).films] == [("b.png", False)]
    assert not read_result(out / "b.json").reviewed


def test_without_films_a_review_shows_those_that_its_folder_knows(detector, batch):
    with open_review(detector, [], batch / "out") as session:
        assert len(session.digests) == 5
    with (
        pytest.raises(FilmError, match="no such file"),
        open_review(detector, [batch / "x"], batch),
    ):
        pass
