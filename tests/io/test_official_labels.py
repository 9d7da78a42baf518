import pytest
from numpy.testing import assert_allclose

from cjl_mm.exceptions import LabelError
from cjl_mm.io import load_atlas, read_aariz, read_isbi, read_labels, read_one_film
from cjl_mm.io.labels.official import labels_without_a_film
from tests.helpers import AARIZ29, ISBI19


def test_isbi_is_the_mean_of_both_doctors_and_skips_class_lines_and_clutter(data_root):
    for clutter in ("Thumbs.db", "._001.bmp"):
        (data_root / "isbi2015/RawImage/TrainingData" / clutter).touch()
    (film,) = read_isbi(data_root / "isbi2015", "train")
    assert_allclose(film.points(ISBI19) - load_atlas().points(ISBI19).astype(int), [[1, 2]] * 19)
    assert film.spacing_mm == (0.1, 0.1)


def test_aariz_is_read_by_symbol_and_by_id(data_root):
    film, _ = read_aariz(data_root / "aariz", "valid")
    assert_allclose(film.points(AARIZ29) - load_atlas().points(AARIZ29).astype(int), [[1, 2]] * 29)
    assert (film.device, film.spacing_mm, film.path.suffix) == (
        "Hyperion X5",
        (0.139, 0.139),
        ".png",
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings_and_blank_lines(data_root, encoding):
    path = data_root / "isbi2015/400_senior/001.txt"
    expected = read_one_film(path, ISBI19)
    path.write_text(path.read_text().replace("\n", " \n\n").replace(",", ", "), encoding)
    assert read_one_film(path, ISBI19) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,2\n3,x", "line 2"),
        ("1,2\n3,4,5", "line 2"),
        ("1,2\n" * 18, "18 points"),
        ("1,2\n" * 20, "20 points"),
    ],
)
def test_a_faulty_isbi_file_is_named(data_root, content, cause):
    (data_root / "isbi2015/400_junior/001.txt").write_text(content)
    with pytest.raises(LabelError, match=rf"001\.txt.*{cause}"):
        read_isbi(data_root / "isbi2015", "train")


@pytest.mark.parametrize("content", ["", "{}", '{"landmarks": [{"symbol": "Zz"}]}', "a,b\n1,2"])
@pytest.mark.parametrize("pattern", ["source-train.json", "*.csv"])
def test_a_faulty_aariz_file_is_named(data_root, pattern, content):
    (path := next(data_root.rglob(pattern))).write_text(content)
    with pytest.raises(LabelError, match=path.name):
        read_aariz(data_root / "aariz", "train")


@pytest.mark.parametrize(
    ("folder", "films"), [(".", 9), ("aariz", 6), ("aariz/valid", 2), ("isbi2015/400_senior", 3)]
)
def test_labels_are_found_at_any_level(data_root, folder, films):
    assert len(read_labels(data_root / folder, AARIZ29)) == films


def test_isbi_is_read_as_its_archive_unpacks(data_root):
    root = data_root / "isbi2015"
    expected = [film.landmarks for film in read_labels(root, ISBI19)]
    (root / "AnnotationsByMD").mkdir()
    for name in ("400_senior", "400_junior"):
        (root / name).rename(root / "AnnotationsByMD" / name)
    assert [film.landmarks for film in read_labels(root, ISBI19)] == expected
    assert labels_without_a_film(root) == []
