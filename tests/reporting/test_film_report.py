"""A film's PDF, with its patient, its summary and its tracing."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image
from pypdf import PdfReader

from cjl_mm import load_schema, read_labels
from cjl_mm.exceptions import SchemaError
from cjl_mm.findings import measured
from cjl_mm.findings.superimposition import to_upright_mm
from cjl_mm.io import ATLAS_IMAGE, Patient, read_result, write_atlas_warp
from cjl_mm.io.records.edits import placing
from cjl_mm.io.records.patient_edits import typing_patient
from cjl_mm.io.records.record import Placement
from cjl_mm.reporting import pdf
from cjl_mm.reporting.film_report import write_report
from cjl_mm.reporting.pdf import _font_for
from cjl_mm.reporting.summary import summary_of
from cjl_mm.reporting.tracing import construction, tracing_of
from tests.helpers import changed, cjl, pdf_pages, rows

pytestmark = pytest.mark.slow  # nearly all need the PDFs of two predicted films

AARIZ29 = load_schema("aariz29")
PATIENTS = "image,name,id,sex,age\nchild,Zoë {nb},P1,F,11\nman,=Bo,P2,M,30\n"


@pytest.fixture(scope="module")
def predicted(tmp_path_factory, atlas_pixels):
    folder = tmp_path_factory.mktemp("clinic")
    (folder / "films").mkdir()
    Image.fromarray(atlas_pixels[20:]).save(folder / "films/child.png")
    shutil.copy(ATLAS_IMAGE, folder / "films/man.png")
    (folder / "patients.csv").write_text(PATIENTS, "utf-8")
    flags = "--spacing", 0.25, "--patients", folder / "patients.csv", "--formats", "csv,pdf,sheet"
    assert cjl("predict", folder / "films", "--out", folder / "out", *flags) == 0
    return folder


@pytest.fixture
def clinic(predicted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(predicted, tmp_path / "clinic"))


@pytest.fixture
def man(predicted):
    return read_result(predicted / "out/man.json")


def moved(result, seen=True, **shifts):
    for name, shift in shifts.items():
        result = result.apply(
            placing(name, Placement(result[name].x + shift, result[name].y, seen))
        )
    return measured(result, AARIZ29)


def test_the_first_page_stands_alone(predicted):
    first, second = pdf_pages(predicted / "out/child.report.pdf")
    wanted = "Zoë {nb}", "female, 11 years", "NOT REVIEWED", "0.25 mm a pixel", "Life size"
    for text in (*wanted, "templates", "Growth pattern", "Eastman ANB", "3 ± 2 † (Ballard"):
        assert text in first
    assert "Zoë {nb}" in second
    assert "P1" in second
    assert "Y axis" not in second


def test_the_tracing_prints_at_life_size(predicted, man):
    page = PdfReader(predicted / "out/man.report.pdf").pages[0]
    assert not page.images
    line = r"([\d.]+) ([\d.]+) m\s+([\d.]+) ([\d.]+) l"
    first_plane = re.search(
        r" gs\s.*?" + line, page.get_contents().get_data().decode("latin-1"), re.S
    )
    start, end = np.reshape(first_plane.groups(), (2, 2)).astype(float) * 25.4 / 72
    (s_n,) = (it.value for it in man.measurements if it.name == "S-N")
    assert np.linalg.norm(end - start) / 1.16 == pytest.approx(s_n, abs=0.05)  # 8 % beyond each end


def test_the_patient_chooses_the_norms_and_stays_out_of_the_tables(clinic):
    def norms():
        found = [it for it in rows(Path("out/measurements.csv")) if it["measurement"] == "Co-A"]
        return [(it["norm"], bool(it["deviation"])) for it in found]

    by_age_and_sex = [("81.5", True), ("92.4", True)]  # McNamara's girls of 11 and men, less 8 %
    assert norms() == by_age_and_sex
    assert not any("Zoë" in it.read_text("utf-8") for it in Path("out").glob("*.csv"))
    flags = "--norms", "women", "--formats", "patients"
    assert cjl("predict", "films", "--out", "out", *flags) == 0
    assert norms() == by_age_and_sex
    assert [it["patient_name"] for it in rows(Path("out/study.csv"))] == ["Zoë {nb}", "'=Bo"]

    Path("ours.csv").write_text("measurement,mean,sd\nCo-A,85,5\n")
    assert cjl("predict", "films", "--out", "out", "--norms", "ours.csv") == 0
    assert norms() == [("85.0", True)] * 2
    assert "patient_name" in rows(Path("out/study.csv"))[0]


def test_the_table_given_again_changes_only_what_has_changed_in_it(clinic):
    result = read_result("out/man.json")
    result.apply(typing_patient(replace(result.patient_details, name="Bob"))).save("out/man.json")
    Path("patients.csv").write_text(PATIENTS.replace("30", "31"), "utf-8")
    flags = "--patients", "patients.csv", "--analyses", "bjork,TWEED", "--model", "default"
    assert cjl("predict", "films", "--out", "out", *flags) == 0
    assert cjl("report", "out", "--out", "reports") == 0
    assert read_result("out/man.json").patient_details == Patient("Bob", "P2", "male", 31)
    first, *others = pdf_pages("reports/man.report.pdf")
    assert "Bob" in first
    assert [it in others[0] for it in ("Saddle angle", "FMIA", "Overjet")] == [True, True, False]

    write_atlas_warp(Path("films/man.png"), 1)
    assert cjl("predict", "films", "--out", "out") == 0
    assert read_result("out/man.json").patient_details is None


def test_an_unknown_analysis_is_a_wrong_call(clinic, capsys):
    with pytest.raises(SystemExit, match="2"):
        cjl("report", "out", "--out", "reports", "--analyses", "stiener")
    assert "Common, Kim, Steiner" in capsys.readouterr().err


def test_a_rejected_film_has_no_values_and_is_no_label(clinic):
    changed(read_result("out/man.json"), rejected=True, reviewed=True).save("out/man.json")
    assert cjl("report", "out", "--out", "reports") == 0
    assert [bool(it["SNA"]) for it in rows(Path("reports/study.csv"))] == [True, False]
    assert "REJECTED" in pdf_pages("reports/man.report.pdf")[0]
    assert [it.path.stem for it in read_labels(Path("out"), AARIZ29)] == ["child"]


@pytest.mark.skipif(not _font_for("क"), reason="install a font for Devanagari")
def test_a_name_in_a_script_that_our_font_lacks(clinic):
    Path("patients.csv").write_text("image,name\nman,कमल\n", "utf-8")
    assert cjl("predict", "films", "--out", "out", "--patients", "patients.csv") == 0
    assert "कमल" in pdf_pages("out/man.report.pdf")[0]


@pytest.mark.parametrize(
    ("result", "sentence"),
    [
        (dict(B=-30), "Class II."),
        (dict(B=15), "Class I."),
        (dict(B=60), "Class III."),
        (dict(B=0, seen=False), "Not assessed: SNA minus SNB."),
    ],
)
def test_the_skeletal_class_follows_anb(man, result, sentence):
    skeletal = summary_of(moved(man, **result), AARIZ29)[0].sentences[0]
    assert (skeletal.text, skeletal.rows[0].name) == (sentence, "Eastman ANB")


@pytest.fixture
def pages(tmp_path):
    def write(result):
        write_report(path := tmp_path / "a.pdf", np.zeros((8, 8, 3), np.uint8), result, AARIZ29)
        return pdf_pages(path)

    return write


def test_an_unfit_film_gets_a_plain_mark_and_no_claims(man, pages):
    wide = moved(man, **{it.name: 0.4 * it.x for it in man.landmarks})
    rejected = measured(changed(man, rejected=True), AARIZ29)
    for result, mark in ((wide, "NOT MEASURED"), (rejected, "REJECTED FILM")):
        (text,) = pages(result)
        assert mark in text
        assert not re.search("Life size|50 mm|Signature|Class I|mm a pixel", text)


@pytest.mark.parametrize("lines", [3, 30])
def test_a_note_keeps_its_lines_and_the_tracing_its_size(man, pages, tmp_path, lines):
    text = "".join(pages(changed(man, review_note="One more line.\r\n" * lines)))
    assert PdfReader(tmp_path / "a.pdf").pages[0].extract_text().count("more line.\n") == lines
    assert "Life size when printed" in text


def test_an_id_keeps_its_order_beside_a_name_that_runs_leftward(man, pages):
    _, second = pages(changed(man, patient_details=Patient("محمد علي", "12-345")))
    assert "12-345" in second


def test_a_font_that_cannot_be_embedded_gives_way_to_the_next(tmp_path, monkeypatch):
    font = TTFont(sound := pdf._FONTS / "DejaVuSerif.ttf")
    del font["post"]
    font.save(lacking := tmp_path / "lacking.ttf")
    monkeypatch.setattr(pdf, "_fonts", lambda: [lacking, sound])
    assert _font_for.__wrapped__("é") == sound


def test_the_printed_outline_passes_through_a_corrected_point(clinic):
    result = moved(read_result("out/man.json"), Pog=12)
    changed(result, contours=()).save("out/man.json")
    assert cjl("predict", "films", "--out", "out") == 0
    result = read_result("out/man.json")
    tracing = tracing_of(result, AARIZ29, to_upright_mm(result, AARIZ29, True))
    gaps = np.linalg.norm(np.vstack(tracing.outlines) - tracing.landmarks["Pog"], axis=1)
    assert gaps.min() < 0.03


def test_a_summary_that_names_no_measurement_is_refused(tmp_path):
    (path := tmp_path / "a.json").write_text('{"extends": "aariz29", "common": ["SNX"]}')
    with pytest.raises(SchemaError, match="SNX"):
        load_schema(path)


def test_teeth_lie_on_their_landmarks_and_go_with_them(man):
    tracing = tracing_of(man, AARIZ29, matrix := to_upright_mm(man, AARIZ29, True))
    upper, lower, upper_molar, lower_molar = tracing.teeth
    for tooth, name in ((upper, "U1"), (upper, "UIA"), (lower, "LIA"), (lower_molar, "LMT")):
        assert np.linalg.norm(tooth - tracing.landmarks[name], axis=1).min() < 0.01
    assert upper_molar[:, 1].mean() < tracing.landmarks["UMT"][1] < lower_molar[:, 1].mean()
    assert len(tracing_of(moved(man, seen=False, UIA=0), AARIZ29, matrix).teeth) == 3


def test_the_perpendiculars_of_wits_meet_the_plane_that_far_apart(man):
    (wits,) = (it for it in AARIZ29.measurements if it.name == "Wits")
    _, (from_b, _, from_a, _) = construction(wits, man, AARIZ29)
    (value,) = (it.value for it in man.measurements if it.name == "Wits")
    assert 0.25 * np.linalg.norm(from_a[1] - from_b[1]) == pytest.approx(abs(value), abs=0.01)


def test_an_unseen_landmark_takes_only_its_own_stretch_of_an_outline(clinic):
    moved(read_result("out/man.json"), seen=False, Go=0, PNS=0).save("out/man.json")
    changed(read_result("out/man.json"), contours=()).save("out/man.json")
    assert cjl("predict", "films", "--out", "out") == 0
    parts = {it.name: len(it.seen_parts) for it in read_result("out/man.json").contours}
    assert (parts["mandible"], parts["maxilla"]) == (2, 1)
