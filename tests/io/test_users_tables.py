"""Spacings, norms and labels as people and other programs save them."""

import shutil

import numpy as np
import openpyxl
import pytest

from cjl_mm.exceptions import CJLError, FilmError
from cjl_mm.io import (
    ATLAS_IMAGE,
    PatientTable,
    SpacingTable,
    load_atlas,
    read_film,
    read_labels,
    with_norms,
)
from cjl_mm.io.labels.entries import LabelledFilm
from cjl_mm.io.labels.splits import assigned
from tests.helpers import AARIZ29, ISBI19, cjl

POINTS = load_atlas().points(ISBI19).round(1)
NAMED = list(zip(ISBI19.names, POINTS.tolist(), strict=True))


@pytest.fixture(params=["csv", "xlsx"])
def table(request, tmp_path):
    def save(*lines):
        path = tmp_path / f"table.{request.param}"
        if request.param == "csv":
            path.write_text("\n".join(",".join(map(str, line)) for line in lines))
        else:
            book = openpyxl.Workbook()
            for line in lines:
                book.active.append(line)
            book.save(path)
        return path

    shutil.copy(ATLAS_IMAGE, tmp_path / "f.png")
    return save


def test_a_row_of_units_below_the_header_is_passed_over(table):
    path = table(["image", "landmark", "x", "y"], ["", "", "px", "px"], ["f.png", "S", 3, 4])
    assert [film.landmarks for film in read_labels(path, ISBI19)] == [{"S": (3, 4)}]


@pytest.mark.parametrize(
    ("columns", "cells", "spacing"),
    [
        (["scale (px/mm)"], [4], 0.25),
        (["resolution (dpi)"], [254], 0.1),
        (["pixel size (µm)"], [125], 0.125),
        (["RowSpacing (y)", "Column spacing"], [0.3, 0.25], (0.25, 0.3)),
        (["spacing_x", "spacing_y"], [0.25, 0.3], (0.25, 0.3)),
    ],
)
def test_spacings_in_other_units(table, tmp_path, columns, cells, spacing):
    path = table(["image", *columns], ["f.png", *cells])
    assert SpacingTable(path).of(tmp_path / "f.png") == pytest.approx(spacing)


def test_two_columns_of_spacings_are_named(table):
    with pytest.raises(CJLError, match="'detector pixel size' and 'spacing'"):
        SpacingTable(table(["image", "detector pixel size", "spacing"], ["f.png", 0.275, 0.25]))


def test_norms(table):
    schema = with_norms(AARIZ29, table(["measurement", "mean", "sd"], ["Co-Gn", 110, 5]))
    assert {it.name: it for it in schema.measurements}["Co-Gn"].deviation(120) == 2


def test_a_point_that_is_not_visible_is_missing(table):
    lines = [["f.png", name, x, y, int(name != "Po")] for name, (x, y) in NAMED]
    (film,) = read_labels(table(["image", "landmark", "x", "y", "visible"], *lines), ISBI19)
    assert set(ISBI19.names) - set(film.landmarks) == {"Po"}


@pytest.mark.parametrize(
    "header",
    [
        [["image", *(f"p{n}{axis}" for n in range(1, 20) for axis in "xy")]],
        [
            ["scorer", *["Doc"] * 38],
            ["bodyparts", *np.repeat(ISBI19.names, 2).tolist()],
            ["coords", *"xy" * 19],
        ],
    ],
)
def test_other_headers(table, header):
    (film,) = read_labels(table(*header, ["f.png", *POINTS.ravel().tolist()]), ISBI19)
    assert film.points(ISBI19) == pytest.approx(POINTS)


def test_labels_in_another_order_get_no_measurements(table, capsys):
    header = ["image", *(f"{axis}{n}" for n in range(1, 20) for axis in "xy")]
    assert cjl("measure", table(header, ["f.png", *POINTS[::-1].ravel().tolist()])) == 1
    assert "ANB" not in capsys.readouterr().out


def test_yolo_predictions_with_confidences_and_side_files(tmp_path):
    shutil.copy(ATLAS_IMAGE, tmp_path / "f.png")
    shares = (POINTS + 0.5) / read_film(ATLAS_IMAGE).pixels.shape[::-1]
    cells = [0, 0.5, 0.5, 1, 1, *np.c_[shares, [0.9] * 19].ravel(), 0.8]
    (tmp_path / "f.txt").write_text(" ".join(map(str, cells)))
    (tmp_path / "train.txt").write_text("./f.png\n")
    (tmp_path / "data.yaml").write_text("kpt_shape: [19, 3]\n")
    (film,) = read_labels(tmp_path, AARIZ29)
    assert film.points(ISBI19) == pytest.approx(POINTS, abs=0.6)


def test_the_workbook_keeps_a_name_as_text(tmp_path):
    shutil.copy(ATLAS_IMAGE, film := tmp_path / "=1+1.png")
    assert cjl("predict", film, "--out", tmp_path / "out", "--formats", "xlsx") == 0
    header, row = openpyxl.load_workbook(tmp_path / "out/study.xlsx").worksheets[0].rows
    assert (row[0].value, row[0].data_type) == ("=1+1.png", "s")
    assert row[[cell.value for cell in header].index("SNA")].value == pytest.approx(81.5, abs=1)


def test_an_unknown_name_is_left_out_and_its_likely_meaning_named(table, caplog):
    lines = [["f.png", "Nasoin" if name == "N" else name, *xy] for name, xy in NAMED]
    (film,) = read_labels(table(["image", "landmark", "x", "y"], *lines), ISBI19)
    assert len(film.landmarks) == 18
    assert "Nasoin (is it N?)" in caplog.text


@pytest.mark.parametrize("total", [["Total", 4, 6], ["Mean:", 2, 3], ["Checked by AB"]])
def test_a_row_of_totals_is_no_film(table, total):
    path = table(["id", "S_x", "S_y"], ["a.png", 1, 2], ["b.png", 3, 4], total)
    assert [it.path.name for it in read_labels(path, AARIZ29)] == ["a.png", "b.png"]


def test_labels_name_patients_and_folds(table):
    header = ["ID", "Patient ID", "Fold", "image", "landmark", "x", "y"]
    lines = [[1, "P7", 2, "a.png", "S", 1, 2], [2, "", "", "a.png", "N", 3, 4]]
    (film,) = read_labels(table(header, *lines), AARIZ29)
    assert (film.path.name, film.patient, film.fold) == ("a.png", "P7", "2")
    with pytest.raises(CJLError, match="a second patient"):
        read_labels(table(header, *lines, [3, "P8", 2, "a.png", "A", 5, 6]), AARIZ29)


def test_splits(table, tmp_path):
    lines = [["x\\a.png", "val", "P7", 1], ["'=b.png", "train", "", ""], ["", "test"], ["C", "val"]]
    path = table(["Our splits"], ["File name", "Split", "Patient", "Fold"], *lines)
    names = "x/a.png", "=b.png", "c.png", "d.png"
    films = [LabelledFilm(tmp_path / name, {}, patient="own") for name in names]
    assert [(it.split, it.patient, it.fold) for it in assigned(films, path, tmp_path)] == [
        ("val", "P7", "1"),
        ("train", "own", ""),
        ("val", "own", ""),
        ("", "own", ""),
    ]
    with pytest.raises(CJLError, match="a second split"):
        assigned(films, table(["image", "split"], ["c.png", "val"], ["c.png", "test"]), tmp_path)


@pytest.mark.parametrize("film", [["Green", "T1"], ["", "C:\\Xrays\\Green\\T1.png"]])
def test_a_split_is_not_for_a_namesake_in_another_folder(table, tmp_path, film):
    path = table(["folder", "image", "patient"], [*film, "P7"])
    films = [LabelledFilm(tmp_path / it / "T1.png", {}) for it in ("Green", "Brown")]
    assert [it.patient for it in assigned(films, path, tmp_path)] == ["P7", ""]


def test_labels_tell_namesakes_apart_by_a_column_of_folders(table, tmp_path):
    lines = ["Green", "f.png", "S", 3, 4], ["Brown", "f.png", "S", 5, 6]
    films = read_labels(table(["Folder", "image", "landmark", "x", "y"], *lines), ISBI19)
    assert {it.path.parent.name: it.landmarks["S"] for it in films} == dict(
        Green=(3, 4), Brown=(5, 6)
    )


@pytest.mark.parametrize("film", [["2023", "Green/f.png"], ["2023/Green", "2023/Green/f.png"]])
def test_a_folder_goes_before_a_path_that_lacks_it(table, tmp_path, film):
    path = table(["folder", "image", "landmark", "x", "y"], [*film, "S", 3, 4])
    assert [it.path for it in read_labels(path, ISBI19)] == [tmp_path / "2023/Green/f.png"]


@pytest.mark.parametrize("other", ["GRÜN/f.png", "Gru\u0308n/f.png", "./Grün/f.png"])
def test_a_films_points_are_not_parted_between_two_spellings(table, other):
    header, first = ["image", "landmark", "x", "y"], ["Grün/f.png", "S", 3, 4]
    with pytest.raises(CJLError, match="the same way"):
        read_labels(table(header, first, [other, "N", 5, 6]), ISBI19)
    assert len(read_labels(table(header, first, [other, "S", 5, 6]), ISBI19)) == 2


@pytest.mark.parametrize(
    ("read", "lines"),
    [
        (SpacingTable, ["image,spacing,", ",x,y", "f.png,0.1,0.2"]),
        (PatientTable, ["Film,,Patient,", "File,Date,ID,Name", "f.png,2020-01-01,17,Ann"]),
        (
            lambda path: with_norms(AARIZ29, path),
            ["measurement,mean,,sd,", ",F,M,F,M", "SNA,81,82,3,4"],
        ),
    ],
)
def test_a_header_of_two_lines_is_refused(table, read, lines):
    with pytest.raises(CJLError, match="continues the header"):
        read(table(*(line.split(",") for line in lines)))


def test_a_first_row_that_has_the_words_of_a_header_is_a_films(table, tmp_path):
    spacings = SpacingTable(table(["image", "spacing"], ["film 1.png", "0.25 mm"]))
    assert spacings.of(tmp_path / "film 1.png") == 0.25


def test_a_bad_spacing_costs_its_own_film_only(table, tmp_path):
    lines = [["f.png", "0.25 mm"], ["g.png", "small"], ["h.png", 0.1], ["h.png", 0.2], ["i", -1]]
    spacings = SpacingTable(table(["image", "spacing"], *lines))
    assert spacings.of(tmp_path / "f.png") == 0.25
    for name, cause in dict(g="not a number", h="second spacing", i="not a spacing").items():
        with pytest.raises(FilmError, match=cause):
            spacings.of(tmp_path / f"{name}.png")
