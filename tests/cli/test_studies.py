"""Reports, norms, sheets and agreement, from labels."""

import json
import re

import pytest
from pypdf import PdfReader

from cjl_mm.anatomy import Schema
from cjl_mm.io import ATLAS_IMAGE, read_labels, read_result
from cjl_mm.reporting.study_tables import sheet_columns
from tests.helpers import AARIZ29, cjl, pdf_pages, rows, write_labelled_warps
from tests.network_cache import cached_networks  # noqa: F401


@pytest.fixture
def labelled(tmp_path):
    write_labelled_warps(tmp_path / "films", range(3))
    return tmp_path / "films"


@pytest.mark.slow
def test_labels_give_every_output_and_need_no_model(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr("cjl_mm.inference.Detector.__init__", None)
    (labelled / "own2.png").write_text("no image")
    out, formats = tmp_path / "out", "json,csv,png,labelme,svg,sheet"
    assert cjl("report", labelled, "--out", out, "--spacing", 0.4, "--formats", formats) == 1
    result, labels = read_result(out / "own0.json"), read_labels(labelled, AARIZ29)[0]
    assert {it.name: (it.x, it.y) for it in result.landmarks} == labels.landmarks
    assert sum(contour.seen for contour in result.contours) == 7
    first, _ = rows(out / "study.csv")
    values = {measured.name: measured.value for measured in result.measurements}
    assert (float(first["SNA"]), first["spacing_x_mm"], first["IMPA"]) == (values["SNA"], "0.4", "")
    assert len(read_labels(out, AARIZ29)) == 2


@pytest.mark.slow
def test_the_pdf_gives_norms_and_words_and_none_of_the_challenges_classes(tmp_path):
    flags = "--spacing", 0.25, "--formats", "pdf,csv", "--analyses", "all"
    assert cjl("predict", ATLAS_IMAGE, "--out", tmp_path, *flags) == 0
    text = " ".join(pdf_pages(tmp_path / "atlas.report.pdf"))
    assert all(it.name in text for it in AARIZ29.measurements if not it.benchmark_only)
    assert re.search(r"Eastman ANB\s*SNA minus SNB\s*[\d.]+°\s*3 ± 2 †\s*\+[\d.]+\s*usual", text)
    assert re.search(r"Wits\s*A ahead of B on the bisecting plane ≈\s*[-\d.]+ mm\s*none", text)
    assert "not Tweed's FMA" not in text
    (fma,) = (row for row in rows(tmp_path / "measurements.csv") if row["measurement"] == "FMA")
    assert (fma["meaning"], fma["spacing_y_mm"]) == ("SN-GoGn angle, not Tweed's FMA", "0.25")


def test_the_sheets_columns_are_distinct_names_that_spss_and_r_accept():
    terms = [dict(of="length", lines=[["S", "N"]])]
    added = [
        dict(name=name, terms=terms) for name in ("s n", "1 to 2", "to", "Björk", "頭", "image")
    ]
    schema = Schema.from_dict(dict(name="a", extends="aariz29", measurements=added))
    columns = sheet_columns(schema.measurements)
    assert (columns["SNA"], columns["U1-NA angle"]) == ("SNA", "U1_NA_angle")
    assert list(columns.values())[-6:] == ["s_n_2", "m1_to_2", "to_2", "Bjork", "m", "image_2"]
    assert all(re.fullmatch(r"[A-Za-z]\w*", name, re.A) for name in columns.values())


@pytest.mark.parametrize(
    "text",
    [
        "measurement,mean,sd\nIMPA,95.5,4\n",
        "Our norms;;\r\n\r\nSD;Measurement;Mean\r\n4;impa;95,5\r\n",
    ],
)
def test_a_users_norms_replace_ours(tmp_path, text):
    (norms := tmp_path / "ours.csv").write_text(text, "utf-8-sig")
    assert (
        cjl("predict", ATLAS_IMAGE, "--out", tmp_path / "out", "--norms", norms, "--formats", "csv")
        == 0
    )
    (row,) = (
        row for row in rows(tmp_path / "out/measurements.csv") if row["measurement"] == "IMPA"
    )
    assert float(row["deviation"]) == pytest.approx((float(row["value"]) - 95.5) / 4, abs=0.01)


def test_a_schema_adds_a_measurement_to_predictions(tmp_path, capsys):
    added = dict(name="Mine", terms=[dict(of="angle", lines=[["S", "N"], ["S", "Go"]])])
    (schema := tmp_path / "mine.json").write_text(
        json.dumps(dict(name="a", extends="isbi19", measurements=[added]))
    )
    for flags in ([], ["--schema", schema]):
        assert (
            cjl("predict", ATLAS_IMAGE, "--out", tmp_path / "out", "--formats", "json", *flags) == 0
        )
    result = read_result(tmp_path / "out/atlas.json")
    assert (len(result.landmarks), result.measurements[-1].name) == (29, "Mine")
    schema.write_text(
        json.dumps(
            dict(
                name="a",
                extends="isbi19",
                landmarks=[dict(name="Ba")],
                planes=[dict(name="p", line=["Ba", "N"])],
            )
        )
    )
    assert cjl("predict", ATLAS_IMAGE, "--out", tmp_path / "out", "--schema", schema) == 0
    assert "the model does not find Ba" in capsys.readouterr().err


def test_a_folder_is_measured(labelled, tmp_path):
    assert cjl("measure", labelled, "--json", tmp_path / "a.json") == 0
    films = json.loads((tmp_path / "a.json").read_text())["films"]
    assert [film["image"] for film in films] == ["own0.png", "own1.png", "own2.png"]
    assert len({film["measurements"][0]["value"] for film in films}) == 3


@pytest.mark.slow
def test_two_sets_of_labels_are_compared(labelled, tmp_path, capsys):
    lines = [
        f"{film.path.name};{name};{x + 4 * (name == 'A')};{y}"
        for film in read_labels(labelled, AARIZ29)
        for name, (x, y) in film.landmarks.items()
        if name in ("S", "N", "A", "B")
    ]
    (second := tmp_path / "second.csv").write_text("\n".join(["image;landmark;x;y", *lines]))
    flags = "--json", tmp_path / "a.json", "--plots", tmp_path / "a.pdf"
    assert cjl("evaluate", "--predictions", second, "--labels", labelled, *flags) == 0
    figures = json.loads((tmp_path / "a.json").read_text())
    assert (figures["measurement/SNB/ICC"], figures["measurement/SNB/Dahlberg"]) == (1, 0)
    assert 0 < figures["measurement/SNA/lower_limit"] < figures["measurement/SNA/bias"]
    assert "Steiner SNA" in PdfReader(tmp_path / "a.pdf").pages[0].extract_text()
    assert re.search(r"predictions minus labels.*\| SNA .* deg \|", capsys.readouterr().out, re.S)
