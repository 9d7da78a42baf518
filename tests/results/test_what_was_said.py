"""What a person said stays with the film that they said it of."""

import copy
import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pydicom
import pytest
from PIL import Image

from cjl_mm.inference import predict_files
from cjl_mm.io import ATLAS_IMAGE, Patient, read_film, read_result, write_atlas_warp
from cjl_mm.io.films.identity import FilmIdentity
from cjl_mm.io.records.patient_edits import cells_of, conflict_of
from cjl_mm.notices import code_of
from cjl_mm.review import open_review
from tests.helpers import cjl, pdf_pages, rows, with_a_ruler
from tests.io.test_dicom import dicom
from tests.results.steps import (
    CALIBRATE,
    MARK_REVIEWED,
    cell,
    correct,
    default_detector,
    move_in_json,
    move_in_labelme,
    predict,
    report,
    review,
    xs,
)
from tests.results.test_any_sequence import killed_after

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("clinic")]
HEADER = "image,name,id,birth date"
ANNA, BOB = "Anna Adler,1,1990-02-03", "Bob Brown,2,2012-07-08"


def give(*lines, header=HEADER, films="films", status=0):
    Path("p.csv").write_text("\n".join([header, *lines]))
    assert predict("--patients", "p.csv", films=films) == status


def records():
    return {it.image: it for it in map(read_result, Path("res").glob("*.json"))}


def names():
    return {image: it.patient_details.name for image, it in records().items() if it.patient_details}


def type_patient(stem, **fields):
    before = cells_of(read_result(f"res/{stem}.json").patient_details)
    after = dict.fromkeys(before) | fields
    review(f"films/{stem}.png", dict(kind="patient", before=before, after=after))


def codes(stem):
    return set(map(code_of, read_result(f"res/{stem}.json").warnings))


def test_a_row_that_served_other_pixels_is_named_and_not_applied(caplog):
    table = f"a.png,{ANNA}", f"b.png,{BOB}"
    give(*table)
    Path("films/b.png").replace("films/a.png")
    write_atlas_warp(Path("films/b.png"), 11)
    give(*table)
    assert names() == {"a.png": "Bob Brown"}
    assert caplog.text.count("is not applied to") == 2
    give(f"a.png,{ANNA}".replace("Anna", "Anne"), f"b.png,{BOB}".replace("Bob", "Rob"))
    assert names() == {"a.png": "Rob Brown"}


def test_a_changed_row_that_reaches_a_new_film_under_an_old_name_is_named(caplog):
    give(f"a.png,{ANNA}")
    write_atlas_warp(Path("films/a.png"), 11)
    give(f"a.png,{BOB}")
    assert names()["a.png"] == "Bob Brown"
    assert "though it served another film before" in caplog.text


def test_a_report_does_not_give_a_replaced_films_row_to_its_successor():
    give(f"a.png,{ANNA}")
    write_atlas_warp(Path("films/a.png"), 11)
    assert predict() == report("--patients", "p.csv") == 0
    assert read_result("reports/a.json").patient_details is None


def test_a_namesake_in_another_folder_does_not_get_the_row():
    for seed, day in enumerate(("monday", "tuesday"), start=11):
        write_atlas_warp(Path(day, "x.png"), seed)
        give(f"x.png,{ANNA}", films=day)
    assert names() == {"monday/x.png": "Anna Adler"}
    give(f"x.png,{BOB}", films="tuesday")
    give(f"x.png,{BOB}", films="monday")
    assert names() == {"monday/x.png": "Anna Adler", "tuesday/x.png": "Bob Brown"}


def test_a_patients_next_film_under_the_same_name_gets_its_own_date():
    give("a.png,Anna,2020-01-02", header="image,name,date")
    Path("films/a.png").rename("films/first.png")
    write_atlas_warp(Path("films/a.png"), 11)
    give("a.png,Anna,2022-01-02", header="image,name,date")
    years = [records()[it].patient_details.date.year for it in ("first.png", "a.png")]
    assert years == [2020, 2022]


def test_a_moved_row_leaves_its_first_film_but_todays_table_takes_nothing_away():
    give(f"a.png,{ANNA}", f"c.png,{BOB}")
    give(f"b.png,{ANNA}", f"c.png,{BOB}")
    assert names() == {"b.png": "Anna Adler", "c.png": "Bob Brown"}
    give(f"d.png,{ANNA}")
    assert names() == {"b.png": "Anna Adler", "c.png": "Bob Brown", "d.png": "Anna Adler"}


def test_a_film_keeps_its_patient_if_the_row_names_a_new_film_or_it_is_reviewed(caplog):
    give(f"a.png,{ANNA}", f"c.png,{BOB}")
    review("films/c.png", MARK_REVIEWED)
    write_atlas_warp(Path("films/next.png"), 11)
    give(f"next.png,{ANNA}", f"d.png,{BOB}")
    anna, bob = ("a.png", "next.png"), ("c.png", "d.png")
    assert names() == dict.fromkeys(anna, "Anna Adler") | dict.fromkeys(bob, "Bob Brown")
    assert caplog.text.count("keeps its patient, who now also has") == 2


def test_another_person_replaces_the_patient_whole(caplog):
    give(f"a.png,{ANNA}")
    give("a.png,Bob,2", header="image,name,id")
    assert records()["a.png"].patient_details == Patient("Bob", "2")
    assert "now has another patient" in caplog.text


@pytest.mark.parametrize(
    ("typed", "row"),
    [(dict(name="Zoe"), "Anna,1990-02-03,2020-02-03"), (dict(age=12), ",1990-02-03,2020-02-03")],
)
def test_what_was_typed_stays_and_the_conflict_shows_until_it_is_settled(typed, row):
    type_patient("a", **typed)
    for is_settled in (False, False, True):
        if is_settled:
            type_patient("a", **typed)
        give(f"a.png,{row}", header="image,name,birth date,date")
        record = read_result("res/a.json")
        assert record.patient_details == Patient(**typed)
        assert ("patient_conflict" in codes("a")) != is_settled
        assert conflict_of(record.given).get("birth_date") == (None if is_settled else "1990-02-03")
    assert "1990" not in Path("res/study.csv").read_text("utf-8")


def test_a_cleared_name_is_gone_from_every_file_and_does_not_return():
    give(f"a.png,{ANNA}")
    assert cjl("predict", "films/a.png", "--out", "res", "--formats", "patients,pdf") == 0
    shutil.copy("res/a.json", "res/a (conflicted copy).json")
    shutil.rmtree("res/.cjl")
    correct("b")
    assert cell("res", "a.png", "patient_name") == "Anna Adler"
    type_patient("a")
    give(f"a.png,{ANNA}")
    assert report() == 0
    files = [it for folder in ("res", "reports") for it in Path(folder).rglob("*") if it.is_file()]
    assert [it for it in files if b"Adler" in it.read_bytes() or b"1990-" in it.read_bytes()] == []
    assert "Adler" not in "".join(pdf_pages("res/a.report.pdf"))


@pytest.mark.parametrize(
    "flag",
    [("--spacing", 0.35), ("--pixel-aspect", 1.05), ("--norms", "men"), ("--analyses", "tweed")],
)
def test_a_flag_changes_a_reviewed_or_calibrated_film_only_if_that_is_named_alone(flag, caplog):
    review("films/a.png", MARK_REVIEWED)
    review("films/b.png", CALIBRATE)
    before = records()
    assert predict(*flag) == 0
    assert [records()[it] == before[it] for it in ("a.png", "b.png", "c.png")] == [
        True,
        True,
        False,
    ]
    assert "changed 2 of 4 known films, and left 2 alone" in caplog.text
    assert predict(*flag, films="films/a.png") == 0
    assert records()["a.png"] != before["a.png"]


@pytest.mark.parametrize("flag", [("--spacing", 0.35), ("--pixel-aspect", 1.05)])
def test_a_folders_flag_leaves_a_known_film_the_scale_of_its_ruler_header_or_row(
    flag, atlas_pixels, caplog
):
    Image.fromarray(with_a_ruler(atlas_pixels)).save("films/ruler.png")
    assert predict("--spacing", "ruler", films="films/ruler.png") == 0
    Path("s.csv").write_text("image,spacing\na,0.41")
    assert predict("--spacing", "s.csv", films="films/a.png") == 0
    for cut, (name, stated) in enumerate(
        [("header", dict(PixelSpacingCalibrationType="GEOMETRY")), ("doubtful", {})], start=1
    ):
        header = dicom(read_film("films/d.png").pixels[cut:], PixelSpacing=[0.4, 0.4], **stated)
        header.save_as(f"films/{name}.dcm", enforce_file_format=True)
    assert predict() == 0
    before = records()
    assert predict(*flag) == 0
    spared = {name for name, it in records().items() if it.spacing_mm == before[name].spacing_mm}
    assert spared == {"ruler.png", "header.dcm", "a.png"}
    assert "films that have a scale of their own as they are (3: films/" in caplog.text
    assert predict(*flag, films="films/header.dcm") == 0
    assert records()["header.dcm"].spacing_mm != (0.4, 0.4)


def test_a_reports_spacing_leaves_a_reviewed_film_alone_and_its_analyses_do_not():
    review("films/a.png", MARK_REVIEWED)
    assert report("--spacing", 0.35, "--analyses", "tweed") == 0
    assert [cell("reports", it, "spacing_x_mm") for it in ("a.png", "b.png")] == ["0.4", "0.35"]
    assert read_result("reports/a.json").shown_analyses == ("Tweed",)


def test_a_row_of_spacings_counts_once_and_again_when_it_changes():
    def spacings(**table):
        Path("s.csv").write_text(
            "\n".join(["image,spacing", *(f"{k},{v}" for k, v in table.items())])
        )
        assert predict("--spacing", "s.csv") == 0
        return [records()[it].spacing_mm[0] for it in ("a.png", "b.png")]

    review("films/a.png", MARK_REVIEWED)
    assert spacings(a=0.38, b=0.42) == [0.38, 0.42]
    assert predict("--spacing", 0.39, films="films/a.png") == 0
    assert spacings(a=0.38, b=0.43) == [0.39, 0.43]
    for old, new in ("ax", "ba", "xb"):
        Path(f"films/{old}.png").rename(f"films/{new}.png")
    assert spacings(a=0.38, b=0.43) == [0.43, 0.39]


def test_force_releases_values_only_for_a_film_that_is_named_alone():
    with Image.open(ATLAS_IMAGE) as atlas:
        atlas.resize((atlas.width * 4 // 3, atlas.height)).save("films/wide.png")
    Image.radial_gradient("L").save("films/other.png")
    assert predict("--force") == 0
    assert [cell("res", it, "SNA") for it in ("wide.png", "other.png")] == ["", ""]
    assert predict("--force", films="films/wide.png") == 0
    assert (bool(cell("res", "wide.png", "SNA")), cell("res", "other.png", "SNA")) == (True, "")
    assert "shape_confirmed" in codes("wide")


def test_a_film_that_is_saved_again_or_anonymised_keeps_its_record():
    header = dicom(read_film("films/d.png").pixels, PixelSpacing=[0.4, 0.4], PatientID="7")
    header.set_pixel_data(header.pixel_array[1:], "MONOCHROME2", 8)
    header.save_as("films/e.dcm", enforce_file_format=True)
    assert predict("--patients", "dicom") == 0
    moved = {"a.tif": correct("a"), "b.png": correct("b"), "anonymous.dcm": correct("e")}
    review("films/e.dcm", MARK_REVIEWED)
    Image.open("films/a.png").save("films/a.tif")
    Image.open("films/b.png").copy().save("films/b.png", compress_level=9)
    header = pydicom.dcmread("films/e.dcm")
    header.PatientName, header.PatientID = "Anonymous", "0"
    header.WindowCenter, header.WindowWidth = 120, 220
    del header.PixelSpacing
    header.save_as("films/anonymous.dcm")
    for name in ("a.png", "e.dcm"):
        Path("films", name).unlink()
    assert predict("--patients", "dicom") == report() == 0
    for folder in ("res", "reports"):
        assert (len(xs(folder)), moved.items() <= xs(folder).items()) == (5, True)
    kept = records()["anonymous.dcm"]
    assert (kept.spacing_mm, kept.patient_details.id, kept.reviewed) == ((0.4, 0.4), "7", True)
    assert not Path("res/superseded").exists()


def test_a_conflicted_copys_other_points_are_joined_and_the_rest_is_named(caplog):
    shutil.copy("res/a.json", other := "a (conflicted copy).json")
    x = correct("a")
    for name in "AB":
        move_in_json(other, name, 250)
    shutil.move(other, "res")
    assert report() == predict() == 0
    for folder in ("res", "reports"):
        assert (xs(folder)["a.png"], xs(folder, "B")["a.png"]) == (x, 250)
    assert "took B from it; it differs in A" in caplog.text


def test_a_reviewed_film_that_gains_unreviewed_points_from_a_copy_is_reviewed_no_more(caplog):
    shutil.copy("res/a.json", other := "a (conflicted copy).json")
    review("films/a.png", MARK_REVIEWED)
    move_in_json(other, "B", 250)
    shutil.move(other, "res")
    assert predict() == 0
    assert ((result := records()["a.png"])["B"].x, result.reviewed) == (250, False)
    assert "review the film again" in caplog.text
    assert "changed 1 of 4 known films" in caplog.text


def test_a_path_from_another_computer_names_no_film_in_another_patients_folder():
    for seed, name in enumerate(["Green/T1.png", "Brown/T2.png"], start=20):
        write_atlas_warp(Path("films", name), seed)
    give(*(f"C:\\Xrays\\Green\\{it}.png,{BOB}" for it in ("T1", "T2", "a")))
    assert names() == {"Green/T1.png": "Bob Brown"}


@pytest.mark.parametrize(
    ("folder", "present", "fits"),
    [
        ("C:\\Xrays\\Green", "Green", False),
        ("C:\\clinic\\Green", "Gray", False),
        ("C:\\Brown\\Green", "Gray", False),
        ("C:\\Xrays\\brown\\", "Green", True),
        ("C:\\Xrays", "Green", True),
    ],
)
def test_a_foreign_folder_stands_for_the_given_one_unless_it_is_a_neighbour(
    folder, present, fits, caplog
):
    write_atlas_warp(Path("clinic/Brown/T1.png"), 20)
    Path("clinic", present).mkdir()
    give(f"{folder},T1.png,{BOB}", header=f"folder,{HEADER}", films="clinic/Brown")
    assert names() == ({"T1.png": "Bob Brown"} if fits else {})
    assert ("(line 2 is for C:/" in caplog.text) != fits


def test_a_row_without_a_folder_names_no_film_in_another_patients_folder(capsys):
    write_atlas_warp(Path("films/Brown/T2.png"), 20)
    for films in ("films/Brown", "films"):
        give(f"Brown,T1,{BOB}", f".,T2,{ANNA}", header=f"folder,{HEADER}", films=films)
        assert names() == {}
    give(f"Green,T1,{ANNA}", f",T2,{ANNA}", header=f"folder,{HEADER}", status=1)
    assert "line 3: has no folder" in capsys.readouterr().err


@pytest.mark.parametrize("films", ["clinic/Brown", "clinic"])
def test_labels_are_not_scored_against_a_namesake_in_another_folder(films, capsys):
    write_atlas_warp(Path("clinic/Brown/T1.png"), 20)
    assert cjl("predict", films, "--out", "new") == 0
    if films == "clinic/Brown":  # only the disk can tell that such folders are patients
        write_atlas_warp(Path("clinic/Green/T1.png"), 21)
    for folders, status in ((["Green"], 1), (["Green", "brown"], 0)):
        lines = (f"{it},T1.png,S,200,200" for it in folders)
        Path("l.csv").write_text("\n".join(["folder,image,landmark,x,y", *lines]))
        assert cjl("evaluate", "--predictions", "new", "--labels", "l.csv") == status
        assert ("has no labels for" in capsys.readouterr().err) == bool(status)


def test_a_report_shows_a_films_folder_after_that_was_renamed():
    write_atlas_warp(Path("films/Smith/T1.png"), 20)
    assert predict() == 0
    Path("films/Smith").rename("films/Smyth")
    assert cjl("report", "res", "--out", "new", "--formats", "sheet") == 0
    assert "Smyth/T1.png" in [it["image"] for it in rows(Path("new/study.csv"))]


def test_a_folder_in_a_column_of_its_own_is_part_of_the_films_name(caplog):
    for seed, name in enumerate(["Green/T1.png", "Brown/T1.png", "Brown/T2.png"], start=20):
        write_atlas_warp(Path("films", name), seed)
    lines = f"Green,T1,{ANNA}", f"Green,T2,{ANNA}", f"Brown,T1,{BOB}", f".,a,{BOB}"
    for films in ("films/Brown", "films"):
        give(*lines, header="Folder,image,name,id,birth date", films=films)
    assert names() == {
        "Green/T1.png": "Anna Adler",
        "Brown/T1.png": "Bob Brown",
        "a.png": "Bob Brown",
    }
    assert "not used" not in caplog.text


def test_a_spacing_for_another_folders_film_is_missed(capsys):
    write_atlas_warp(Path("new/Brown/T1.png"), 20)
    Path("s.csv").write_text("image,spacing\nC:\\Xrays\\Green\\T1.png,0.25")
    assert predict("--spacing", "s.csv", films="new") == 1
    assert "gives it no spacing" in capsys.readouterr().err


def test_a_film_that_is_corrected_in_labelme_counts_as_changed(caplog):
    assert predict("--formats", "labelme") == 0
    assert "changed 0 of 4" in caplog.text
    move_in_labelme("res/labelme/a.json", "B", 250)
    assert predict() == 0
    assert "changed 1 of 4" in caplog.text


def test_new_films_that_lack_the_norms_of_the_others_are_named(caplog):
    assert predict("--norms", "women") == predict() == 0
    assert "earlier films were given" not in caplog.text
    write_atlas_warp(Path("films/new.png"), 20)
    assert predict() == 0
    assert "earlier films were given --norms or --schema, but not the 1 new" in caplog.text


def test_a_cleared_name_leaves_the_sheet_of_a_review_that_is_terminated():
    give(f"a.png,{ANNA}")
    assert predict("--formats", "patients") == 0
    assert "Adler" in Path("res/study.csv").read_text("utf-8")
    before = cells_of(records()["a.png"].patient_details)
    cleared = dict(kind="patient", before=before, after=dict.fromkeys(before))
    with suppress(SystemExit), open_review(default_detector(), [Path("films")], Path("res")) as it:
        it.edit(records()["a.png"].image_sha256, cleared)
        raise SystemExit
    assert "Adler" not in Path("res/study.csv").read_text("utf-8")


@pytest.mark.parametrize("given", [["new"], ["new/Jones", "new/Smith"]])
def test_a_film_shows_its_folder_below_the_one_that_was_given(given):
    wanted = ["Jones/T1.png", "Smith/T1.png", "Smith/T2.png"]
    for seed, name in enumerate(wanted):
        write_atlas_warp(Path("new", name), seed)
    for paths in (given, ["new/Smith/T2.png"]):
        assert cjl("predict", *paths, "--out", "out", "--formats", "sheet") == 0
        assert [it["image"] for it in rows(Path("out/study.csv"))] == wanted
    assert read_result("out/Smith_T2.json").image == "Smith/T2.png"


def test_only_checked_points_adapt_a_model_and_the_folder_keeps_it(capsys):
    before = xs("res")
    for stem in "abc":
        correct(stem, by=8)
    review(
        "films/d.png",
        dict(kind="landmark", name="B", before=None, after=dict(x=5, y=5, seen=False)),
    )
    assert cjl("adapt", "res", "--out", "ours") == 0
    assert "| B " not in capsys.readouterr().out
    assert predict("--model", "ours") == 0
    assert xs("res")["d.png"] - before["d.png"] == pytest.approx(8, abs=2)
    write_atlas_warp(Path("films/e.png"), 11)
    assert predict() == 0
    assert "-adapted-" in cell("res", "e.png", "model") == cell("res", "d.png", "model")

    shutil.rmtree("res/.cjl")
    write_atlas_warp(Path("films/f.png"), 12)
    assert predict() == 1
    assert "give its folder as --model" in capsys.readouterr().err
    assert predict("--model", "default") == 0


def test_comparing_the_images_of_corrected_films_points_to_their_records(capsys):
    correct("a")
    assert cjl("compare", "films/a.png", "films/b.png", "--out", "change") == 1
    assert "res/a.json; give that file" in capsys.readouterr().err


def test_the_sheet_tells_the_note_the_rejection_the_model_and_the_source_of_scale():
    note, reject = (
        dict(kind="note", before="", after="Blurred"),
        dict(MARK_REVIEWED, kind="rejected"),
    )
    review("films/a.png", note, reject, MARK_REVIEWED)
    columns = "reviewed", "rejected", "note", "spacing_source", "model"
    found = [cell("res", "a.png", it) for it in columns]
    assert found == ["0", "1", "Blurred", "the user", read_result("res/a.json").model]


@pytest.mark.parametrize("steps", range(2, 34, 4))
def test_the_next_command_tidies_up_after_a_kill_while_two_names_are_swapped(steps):
    files, before = sorted(Path("res").glob("**/[!.]*.[js]*")), xs("res")
    for old, new in ("ax", "ba", "xb"):
        Path(f"films/{old}.png").rename(f"films/{new}.png")
    with killed_after(steps):
        predict()
    assert predict() == 0
    assert sorted(Path("res").glob("**/[!.]*.[js]*")) == files
    assert xs("res")["a.png"] == before["b.png"]
    assert f'cx="{before["b.png"]}"' in Path("res/a.tracing.svg").read_text()


def test_a_finished_folder_is_neither_hashed_nor_measured_nor_written_again():
    assert predict("--spacing", 0.4) == 0  # the fixture's copy has other times
    times = {it: it.stat().st_mtime_ns for it in Path("res").rglob("*.*") if it.is_file()}
    with (
        patch("cjl_mm.io.films.index.sha256_of", side_effect=AssertionError),
        patch("cjl_mm.findings.deriving.measured", side_effect=AssertionError),
    ):
        assert predict("--spacing", 0.4) == 0
        review("films")
    assert {it: it.stat().st_mtime_ns for it in times} == times


def test_the_first_review_adds_the_sheet_alone_and_an_edit_then_reaches_every_table():
    assert cjl("predict", "films", "--out", "new", "--formats", "csv") == 0
    table, sheet = Path("new/landmarks.csv"), Path("new/study.csv")
    written = table.stat().st_mtime_ns
    with open_review(default_detector(), [Path("films/a.png")], Path("new")):
        pass
    assert (len(rows(sheet)), table.stat().st_mtime_ns) == (4, written)
    with open_review(default_detector(), [Path("films/a.png")], Path("new")) as session:
        session.sheet("study.csv", False)  # which needs no film's rows of landmarks
        after = dict(x=250, y=300, seen=True)
        session.edit(session.digests[0], dict(kind="landmark", name="A", before=None, after=after))
    assert [it["x"] for it in rows(table) if it["origin"] == "corrected"] == ["250.0"]
    assert len({it["image"] for it in rows(table)}) == 4
    assert [it["corrected_points"] for it in rows(sheet)] == ["1", "0", "0", "0"]


def test_a_score_says_how_many_of_its_films_the_model_trained_on(capsys):
    detector = copy.copy(default_detector())
    seen = FilmIdentity.of(Path("films/a.png"), False, read_film("films/a.png").pixels)
    detector.manifest = replace(detector.manifest, trained_films=(seen,))
    predict_files(detector, [Path("films/a.png"), Path("films/b.png")], Path("new"), ["json"])
    assert cjl("evaluate", "--predictions", "new", "--labels", "res", "--json", "e.json") == 0
    assert json.loads(Path("e.json").read_text())["training_films"] == 1
    assert "trained on 1 of these 2 films" in capsys.readouterr().err
