"""What a results folder gives after corrections, renames, new films and damage."""

import errno
import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from PIL import Image

from cjl_mm.io import read_labels, read_result, sha256_of, write_atlas_warp
from cjl_mm.resources import SHIPPED_MODEL_DIR
from cjl_mm.review import open_review
from tests.helpers import AARIZ29, cjl, pdf_pages, rows
from tests.results.steps import (
    CALIBRATE,
    MARK_REVIEWED,
    RULER,
    cell,
    correct,
    default_detector,
    edit_json,
    move_in_json,
    move_in_labelme,
    predict,
    report,
    review,
    xs,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("clinic")]


def pdf_text(path):
    return " ".join(pdf_pages(path))


def upside_down(path):
    """Put another film of the same size in a film's place."""
    Image.open(path).rotate(180).save(path)


def test_a_second_report_shows_the_new_points_and_calibration():
    review("films/a.png", MARK_REVIEWED)
    assert cjl("report", "res/a.json", "--out", "reports") == 0
    before = cell("reports", "a.png", "ANB")
    x = correct("a")
    review("films/a.png", CALIBRATE)
    assert cjl("report", "res/a.json", "--out", "reports") == 0
    assert (xs("reports")["a.png"], cell("reports", "a.png", "spacing_x_mm")) == (x, "0.42")
    assert (now := cell("reports", "a.png", "ANB")) != before
    assert f"{float(now):.1f}°" in pdf_text("reports/a.report.pdf")


def test_a_second_report_shows_a_changed_label_file():
    shutil.copy("res/landmarks.csv", table := Path("films/labels.csv"))
    for x in (old := xs("res")["a.png"], old + 9):
        table.write_text(table.read_text().replace(f",A,{old},", f",A,{x},"))
        assert cjl("report", table, "--out", "reports", "--formats", "csv") == 0
        assert xs("reports")["a.png"] == x


def test_changes_in_a_reports_copy_are_kept_aside_and_never_read_back():
    assert report() == 0
    move_in_json("reports/a.json", "A", 7)
    assert report() == 0
    assert xs("reports") == xs("res")
    assert [read_result(it)["A"].x for it in Path("reports/superseded").iterdir()] == [7]


def test_a_report_never_overwrites_records(capsys):
    x = correct("a")
    assert cjl("report", "res/labelme", "--out", "res") == 1
    assert "holds results of its own" in capsys.readouterr().err
    assert cjl("report", "res", "--out", "res", "--formats", "svg") == 0
    result = read_result("res/a.json")
    assert (result["A"].x, result.path, result.is_copy) == (x, "../films/a.png", False)


def test_a_report_names_no_folder_above_the_films():
    assert cjl("report", Path("res").resolve(), "--out", "../reports") == 0
    for path in (it for it in Path("../reports").rglob("*") if it.is_file()):
        assert b"Smith" not in path.read_bytes()


def test_a_replaced_film_is_refused_and_never_gets_anothers_points(capsys):
    correct("a")
    upside_down("films/a.png")
    assert report() == 1
    assert "is now another film" in capsys.readouterr().err
    assert list(xs("reports")) == ["b.png", "c.png", "d.png"]


def test_corrections_return_with_their_film():
    first, x = Path("films/a.png").read_bytes(), correct("a")
    for is_first in (False, True, False, True):
        Path("films/a.png").write_bytes(first)
        if not is_first:
            upside_down("films/a.png")
        assert predict() == 0
        assert (xs("res")["a.png"] == x, len(xs("res"))) == (is_first, 4)
        shutil.rmtree("res/.cjl")


def test_each_film_keeps_its_own_norms():
    predict("--norms", "women", films="films/a.png")
    predict("--norms", "men", films="films/b.png")
    review("films")
    assert predict() == report() == 0
    for folder in ("res", "reports"):
        norms = [cell(folder, f"{stem}.png", "norm", "Co-Gn") for stem in "abc"]
        assert norms[:2] == ["111.3", "124.4"]  # McNamara's 120.2 and 134.3, at life size
        assert norms[2] not in norms[:2]
        (column,) = (
            it for it in rows(Path(folder, "study-columns.csv")) if it["column"] == "Co_Gn"
        )
        assert column["norm"] == ""
    predict("--schema", "aariz29")
    assert cell("res", "a.png", "norm", "Co-Gn") == norms[2]


def test_the_spacing_and_another_models_points_stay_until_others_are_asked_for(capsys):
    default = xs("res")
    assert predict("--model", SHIPPED_MODEL_DIR) == 0
    larger = xs("res")
    shutil.rmtree("res/.cjl")
    Path("films").rename("moved")
    assert predict(films="moved") == 0
    assert "--model default" in capsys.readouterr().err
    assert (xs("res"), cell("res", "a.png", "spacing_x_mm")) == (larger, "0.4")
    assert predict("--model", "default", films="moved") == 0
    assert (xs("res"), cell("res", "a.png", "spacing_x_mm")) == (default, "0.4")
    assert default != larger


def test_a_spacing_reaches_a_calibrated_film_only_by_name_and_below_its_calibration():
    review("films/a.png", CALIBRATE)
    with open_review(default_detector(), [Path("films")], Path("res"), spacing=0.25):
        pass
    assert [cell("res", it, "spacing_x_mm") for it in ("a.png", "b.png")] == ["0.42", "0.25"]
    assert read_result("res/a.json").given_spacing == 0.4
    assert predict("--spacing", 0.25, films="films/a.png") == 0
    assert cell("res", "a.png", "spacing_x_mm") == "0.42"
    review("films/a.png", dict(CALIBRATE, before=RULER, after=None))
    assert cell("res", "a.png", "spacing_x_mm") == "0.25"


def test_renamed_swapped_and_copied_films_keep_their_work_and_have_one_row():
    x, before = correct("a"), xs("res")
    for old, new in (("a", "x"), ("b", "a"), ("x", "b"), ("c", "z")):
        Path(f"films/{old}.png").rename(f"films/{new}.png")
    expected = {
        "a.png": before["b.png"],
        "b.png": x,
        "d.png": before["d.png"],
        "z.png": before["c.png"],
    }
    assert report() == 0
    assert xs("reports") == expected
    shutil.copytree("films", "copy")
    review("copy")
    assert xs("res") == expected
    assert sorted(path.name for path in Path("res").glob("*.svg")) == [
        f"{stem}.tracing.svg" for stem in "abdz"
    ]
    assert read_result("res/b.json")["A"].x == x


def test_a_deleted_film_is_named_and_marked_and_adapting_goes_on(caplog, capsys):
    for stem in "abcd":
        correct(stem)
    Path("films/d.png").unlink()
    assert predict() == 0
    assert "d.png is gone" in caplog.text
    assert "no longer where" in cell("res", "d.png", "warnings")
    assert cjl("adapt", "res", "--out", "model") == 0
    printed = capsys.readouterr()
    assert ("on 3 films" in printed.out, "d.png is gone" in printed.err) == (True, True)


@pytest.mark.parametrize(
    ("cut_before", "has_cache", "is_saved"),
    [
        (b"{", True, True),
        (b'"Or"', True, True),
        (b"SNA", False, True),
        (b'"Go"', False, True),
        (b'"Or"', False, False),
    ],
)
def test_a_truncated_record_is_made_again_with_what_can_be_saved(
    caplog, cut_before, has_cache, is_saved
):
    own, x = xs("res")["a.png"], correct("a")
    content = Path("res/a.json").read_bytes()
    Path("res/a.json").write_bytes(remains := content[: content.index(cut_before)])
    if not has_cache:
        shutil.rmtree("res/.cjl")
    assert report() == 1
    assert predict() == 0
    assert (xs("res")["a.png"], cell("res", "a.png", "spacing_x_mm")) == (
        x if is_saved else own,
        "0.4",
    )
    assert "a.json: is damaged" in caplog.text
    assert remains in [path.read_bytes() for path in Path("res/superseded").glob("a.*.json")]


def test_a_record_of_a_later_release_is_not_taken_for_a_damaged_one(capsys):
    edit_json("res/a.json", lambda stored: stored.update(format_version=2))
    before = sha256_of(Path("res/a.json"))
    assert predict() == 1
    assert ("too new" in capsys.readouterr().err, sha256_of(Path("res/a.json"))) == (True, before)


def test_a_table_is_never_read_back_and_an_edited_one_is_kept():
    own, x = xs("res")["a.png"], correct("a")
    stale = Path("res/landmarks.csv").read_bytes()
    before = dict(x=x, y=read_result("res/a.json")["A"].y, seen=True)
    review("films/a.png", dict(kind="landmark", name="A", before=before, after=None))
    Path("res/landmarks.csv").write_bytes(stale)
    assert read_labels(Path("res"), AARIZ29)[0].landmarks["A"][0] == own
    assert predict() == 0
    assert xs("res")["a.png"] == own
    assert [path.read_bytes() for path in Path("res/superseded").iterdir()] == [stale]


@pytest.mark.parametrize("move", [move_in_labelme, move_in_json])
def test_a_point_that_another_program_moved_counts_everywhere(move):
    own, before = xs("res")["a.png"], cell("res", "a.png", "SNA")
    move(
        "res/labelme/a.json" if move is move_in_labelme else "res/a.json", "A", x := round(own) + 9
    )
    assert [film.landmarks["A"][0] for film in read_labels(Path("res"), AARIZ29)] == [x]
    assert cjl("evaluate", "--predictions", "res", "--labels", "res", "--json", "e.json") == 0
    assert json.loads(Path("e.json").read_text())["landmark/A/MRE"] == pytest.approx(
        0.4 * (x - own)
    )
    assert report() == 0
    review("films/a.png", MARK_REVIEWED)
    point = read_result("res/a.json")["A"]
    assert (point.x, point.origin, point.predicted.x) == (x, "corrected", own)
    assert cell("res", "a.png", "SNA") == cell("reports", "a.png", "SNA") != before


def test_another_programs_spacing_and_fields_stay():
    edit_json("res/a.json", lambda stored: stored.update(spacing_mm=[0.5, 0.5], note="left cleft"))
    assert predict("--model", SHIPPED_MODEL_DIR) == 0
    assert cell("res", "a.png", "spacing_x_mm") == "0.5"
    assert json.loads(Path("res/a.json").read_text())["note"] == "left cleft"


def test_an_untouched_labelme_file_follows_a_new_model_and_keeps_other_shapes():
    line = dict(label="ruler", shape_type="line", points=[[0, 0], [9, 9]])
    edit_json("res/labelme/a.json", lambda stored: stored["shapes"].append(line))
    assert predict("--model", SHIPPED_MODEL_DIR) == 0
    assert not (result := read_result("res/a.json")).is_edited
    (offered,) = read_labels(Path("res/labelme/a.json"), AARIZ29)
    assert offered.points(AARIZ29) == pytest.approx(result.points)
    assert offered.left_out == ("ruler (a line)",)


def test_labelmes_checkbox_marks_a_film_as_reviewed():
    edit_json("res/labelme/b.json", lambda stored: stored["flags"].update(reviewed=True))
    assert [film.result.image for film in read_labels(Path("res"), AARIZ29)] == ["b.png"]


def test_a_point_that_both_sides_changed_is_lost_on_neither(caplog):
    open_in_labelme, x = Path("res/labelme/a.json").read_bytes(), correct("a")
    Path("res/labelme/a.json").write_bytes(open_in_labelme)
    move_in_labelme("res/labelme/a.json", "A", 300)
    move_in_labelme("res/labelme/a.json", "B", 280)
    assert predict() == 0
    assert (xs("res")["a.png"], xs("res", "B")["a.png"]) == (x, 280)
    (kept,) = read_labels(next(Path("res/superseded").iterdir()), AARIZ29)
    assert (kept.landmarks["A"][0], "took B" in caplog.text) == (300, True)


def test_namesakes_have_one_name_everywhere_and_are_scored_against_their_own_labels(capsys):
    labels = {
        name: write_atlas_warp(Path(f"two/{name}/ceph.png"), seed)
        for seed, name in ((7, "bob"), (8, "alice"))
    }
    for name in labels:
        assert cjl("predict", f"two/{name}", "--out", "both", "--spacing", 0.4) == 0
    assert cjl("report", "both", "--out", "reports", "--formats", "csv") == 0
    for folder in ("both", "reports"):
        assert read_result(f"{folder}/ceph.json").image == "bob/ceph.png"
    for names, status in ((["bob"], 1), (["alice", "bob"], 0)):
        lines = [
            f"{name}/ceph.png,{landmark},{x},{y}"
            for name in names
            for landmark, (x, y) in labels[name].landmarks.items()
        ]
        Path("two/labels.csv").write_text("\n".join(["image,landmark,x,y", *lines]))
        shutil.copy("two/labels.csv", "far_from_the_films.csv")
        for table in ("two/labels.csv", "far_from_the_films.csv"):
            flags = "--labels", table, "--json", "e.json"
            assert cjl("evaluate", "--predictions", "both", *flags) == status
            figures = json.loads(Path("e.json").read_text())
            assert (figures["films"], figures["MRE"] < 1.5) == (len(names), True)


def test_only_reviewed_films_count_and_each_counts_once(capsys):
    shutil.copytree("res", "second_doctor")
    for stem in "abc":
        correct(stem)
    assert report(out="res/reports") == 0
    flags = "--labels", "second_doctor", "--json", "res/scores.json"
    assert cjl("evaluate", "--predictions", "res", *flags) == 0
    assert json.loads(Path("res/scores.json").read_text())["films"] == 3
    assert cjl("measure", "res", "--json", "res/values.json") == 0
    for _ in range(2):
        assert cjl("adapt", "res", "--out", "model") == 0
        assert "on 3 films" in capsys.readouterr().out


def test_figures_never_overwrite_a_record():
    before = sha256_of(Path("res/a.json"))
    assert cjl("measure", "res", "--json", "res/a.json") == 1
    assert cjl("evaluate", "--predictions", "res", "--labels", "res", "--json", "res/a.json") == 1
    assert sha256_of(Path("res/a.json")) == before


def test_a_users_own_tables_beside_the_results_stay_where_they_are():
    for name in ("study.csv", "landmarks.csv"):
        Path("films", name).write_text("patient,age\nSmith,12\n")
    for _ in range(2):
        assert cjl("predict", "films", "--out", "films") == 0
    assert {Path("films", name).read_text() for name in ("study.csv", "landmarks.csv")} == {
        "patient,age\nSmith,12\n"
    }
    assert len(rows(Path("films/landmarks-2.csv"))) == 4 * 29
    assert len(read_labels(Path("films"), AARIZ29)) == 4


def test_of_a_half_corrected_film_only_the_checked_points_are_labels(caplog):
    own, x = xs("res")["a.png"], correct("a")
    review("films/b.png", MARK_REVIEWED)
    half, whole = read_labels(Path("res"), AARIZ29)
    assert (list(half.landmarks), len(whole.landmarks)) == (["A"], 29)
    assert "1 films are corrected but not marked as reviewed" in caplog.text
    assert cjl("evaluate", "--predictions", "res", "--labels", "res", "--json", "e.json") == 0
    scores = json.loads(Path("e.json").read_text())
    assert scores["landmark/A/MRE"] == pytest.approx(0.4 * (x - own) / 2)
    # The 28 unchecked points would each count as a perfect hit.
    assert scores["MRE"] == pytest.approx(0.4 * (x - own) / 30)
    assert report() == 0
    assert len(read_result("reports/a.json").landmarks) == 29


def test_a_report_draws_from_records_where_films_and_labels_lie_among_them():
    x = correct("a")
    for name in ("a", "b", "c", "d"):
        shutil.move(f"films/{name}.png", "res")
    assert predict(films="res") == 0
    shutil.copy("res/labelme/b.json", "res/b.labels.json")
    move_in_labelme("res/b.labels.json", "A", 222)
    with patch("cjl_mm.io.labels.folder.labels_of_record", side_effect=AssertionError):
        assert report() == 0
    assert xs("reports") == xs("res") | {"a.png": x, "b.png": 222}


def test_a_comparison_of_unchecked_points_says_so(capsys):
    review("films/a.png", MARK_REVIEWED)
    assert cjl("compare", "res/a.json", "films/b.png", "--out", "change") == 0
    for text in (capsys.readouterr().err, pdf_text("change/superimposition.pdf")):
        assert ("a.png has not" in text, "b.png has not been reviewed" in text) == (False, True)


def test_adapting_runs_again_after_a_kill():
    for stem in "abc":
        correct(stem)
    assert cjl("adapt", "res", "--out", "model") == 0
    Path("model/model.json").unlink()
    Path("model/refiner.onnx").rename("model/.partial-1.onnx")
    assert cjl("adapt", "res", "--out", "model") == predict("--model", "model") == 0


def test_a_disk_without_locks_gives_one_line(monkeypatch, capsys):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("fcntl.flock", no_locks)
    assert predict() == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "cannot be locked (No locks available)" in line


def test_only_the_table_that_is_open_elsewhere_waits(monkeypatch, capsys):
    replace = Path.replace

    def refusing(path, target):
        if Path(target).name == "landmarks.csv":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return replace(path, target)

    with monkeypatch.context() as excel:
        excel.setattr(Path, "replace", refusing)
        assert predict("--spacing", 0.5) == 1
    assert "landmarks.csv: cannot be replaced" in capsys.readouterr().err
    assert cell("res", "a.png", "spacing_x_mm") == "0.5"
    assert predict() == 0
    assert rows(Path("res/landmarks.csv"))[0]["spacing_x_mm"] == "0.5"


def test_warnings_are_stored_as_codes_beside_their_sentences():
    hidden = dict(x=5, y=5, seen=False)
    review("films/a.png", dict(kind="landmark", name="Me", before=None, after=hidden))
    stored = json.loads(Path("res/a.json").read_text())
    assert stored["warnings"][-1].startswith("not seen: Me")
    assert stored["warning_codes"][-1] == dict(code="not_seen", landmarks=["Me"])
    (angle,) = (it for it in stored["measurements"] if it["name"] == "Tweed FMA")
    assert angle["withheld_codes"] == [dict(code="hidden", landmark="Me")]
