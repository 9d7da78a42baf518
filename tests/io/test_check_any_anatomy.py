"""The check of labels that needs no atlas, as ``init``, ``data check`` and training meet it."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from cjl_mm.io import attach_films, default_data_root, load_atlas, read_labels
from cjl_mm.io.labels.check import Severity, inspect
from cjl_mm.io.labels.own_schema import labelled_landmarks, schema_of_labels
from tests.helpers import ISBI19, cjl, needs_real_films
from tests.made_up_sets import write_labels, write_set

pytestmark = pytest.mark.slow

PLAIN = dict(label_format="wide table", named=True, gaps=False, patients=False, pairs=False)
WIDTH, HEIGHT = 200, 160


@pytest.fixture
def relabel(tmp_path, monkeypatch):
    """A function that changes the points of each film of a correct set."""
    monkeypatch.chdir(tmp_path)
    made = write_set(tmp_path / "films", 1, landmarks=6, films=12, size=(WIDTH, HEIGHT), **PLAIN)

    def relabel(change):
        points = {film: change(film, points.copy()) for film, points in made.points.items()}
        write_labels(tmp_path / "films", replace(made, points=points))

    return relabel


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda points: points * (1, -1) + (0, HEIGHT - 1), "y counted upward"),
        (lambda points: points[:, ::-1], "x and y exchanged"),
        (lambda points: points * 2, "multiplied by about 0.5"),
        (lambda points: points / 2, "multiplied by about 2"),
        (lambda points: points / (WIDTH, HEIGHT), "shares from 0 to 1"),
        (lambda points: points + np.array([WIDTH / 2, 0]), "is off the 200×160 film"),
    ],
)
def test_what_is_certain_is_refused(relabel, tmp_path, capsys, change, cause):
    relabel(lambda _, points: change(points))
    assert cjl("init", "films", "--out", "plan") == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "plan").exists()


def test_trusted_labels_are_planned_and_trained_on_all_the_same(relabel, tmp_path):
    relabel(lambda _, points: points / 2)
    assert cjl("init", "films", "--out", "plan", "--trust-labels") == 0
    assert "trust_labels = True" in (tmp_path / "plan/config.py").read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda points: points[[1, 0, 2, 3, 4, 5]], "has kax, key in another order"),
        (lambda points: points * 0.6, "does not show at its labels"),
        (
            lambda points: points + np.eye(6, 2, -5) * (40 if points[5, 0] < 100 else -40),
            "most of all at max",
        ),
    ],
)
def test_a_stray_film_is_named_and_planned_with(relabel, capsys, caplog, change, cause):
    relabel(lambda film, points: change(points) if film.startswith("f4.") else points)
    assert cjl("init", "films", "--out", "plan") == 0
    (doubt,) = caplog.messages
    assert ": films/f4." in doubt
    assert cause in doubt


def test_a_diameters_ends_must_keep_their_order(tmp_path, capsys):
    made = write_set(tmp_path, 3, landmarks=2, films=12, size=(WIDTH, HEIGHT), **PLAIN)
    swapped = {film: points[::-1] for film, points in [*made.points.items()][::3]}
    write_labels(tmp_path, replace(made, points=made.points | swapped))
    assert cjl("data", "check", tmp_path) == 1
    *faults, _ = capsys.readouterr().out.splitlines()
    assert [Path(fault.split(": ")[1].split()[0]).name for fault in faults] == list(swapped)


def test_films_that_are_labelled_twice_are_refused(relabel, tmp_path, capsys):
    (tmp_path / "films/again.csv").write_text((tmp_path / "films/labels.csv").read_text())
    assert cjl("init", "films", "--out", "plan") == 1
    assert "is labelled twice, in films/again.csv, line 2 and in" in capsys.readouterr().err


def test_labels_that_have_slipped_by_some_rows_are_doubted(tmp_path, capsys):
    made = write_set(tmp_path, 2, landmarks=8, films=16, size=(WIDTH, HEIGHT), **PLAIN)
    slipped = np.roll([*made.points.values()], 3, axis=0)
    write_labels(tmp_path, replace(made, points=dict(zip(made.points, slipped, strict=True))))
    assert cjl("data", "check", tmp_path) == 1
    assert "fit other films as well as their own" in capsys.readouterr().out


def test_a_misspelt_name_is_no_further_landmark(tmp_path, capsys):
    made = write_set(tmp_path, 0, landmarks=3, **PLAIN | dict(label_format="labelme"))
    write_labels(tmp_path, replace(made, names=["navel", "apex", "base"]))
    (file := tmp_path / "f2.json").write_text(file.read_text().replace("navel", "navle"))
    assert cjl("init", tmp_path, "--out", tmp_path / "plan") == 1
    assert "only where navel is missing; correct its spelling" in capsys.readouterr().err


def test_a_copy_in_another_fold_is_a_leak(relabel, tmp_path):
    first, *others = attach_films(
        read_labels(folder := tmp_path / "films", schema := schema_of_labels(folder)), folder
    )
    copy = replace(first, path=shutil.copy(first.path, tmp_path / "copy.png"), fold="2")
    (fault,) = inspect([replace(first, fold="1"), copy, *others], schema).faults
    assert (fault.severity, "keep it in one fold" in fault.text) == (Severity.LEAK, True)


def test_cocos_own_layout_tells_namesakes_and_splits_apart(tmp_path):
    (tmp_path / "annotations").mkdir()
    for split in ("train2017", "val2017"):
        write_set(tmp_path / split, 0, landmarks=3, **PLAIN | dict(label_format="coco"))
        (tmp_path / split / "coco.json").rename(tmp_path / f"annotations/keypoints_{split}.json")
    films = attach_films(read_labels(tmp_path, schema_of_labels(tmp_path)), tmp_path)
    assert {(it.split, it.path.parent.name) for it in films} == {
        ("train", "train2017"),
        ("val", "val2017"),
    }


def test_a_table_of_another_anatomy_is_scored_without_a_schema(relabel, capsys):
    assert cjl("evaluate", "--predictions", "films/labels.csv", "--labels", "films") == 0
    assert "landmark/kax" in capsys.readouterr().out


def test_colour_is_said_to_be_dropped(relabel, tmp_path, capsys):
    for film in (tmp_path / "films").glob("f*"):
        cv2.imwrite(str(film), cv2.imread(str(film)) // np.uint8([1, 1, 2]))
    assert cjl("init", "films", "--out", "plan") == 0
    assert "in colour, and the model sees them in grey" in capsys.readouterr().out


@pytest.mark.parametrize("names", ["A", "ABCD", "NSEW"])
def test_a_few_letters_make_no_skull(tmp_path, names):
    made = write_set(tmp_path, 0, landmarks=len(names), **PLAIN)
    write_labels(tmp_path, replace(made, names=list(names)))
    assert schema_of_labels(tmp_path).names == list(names)


def test_numbered_points_are_a_skulls_only_if_they_form_one(tmp_path, caplog):
    def write(points):
        (tmp_path / "a.csv").write_text(",".join(["a.png", *map(str, points.ravel().round())]))

    write(points := load_atlas().points(ISBI19))
    assert labelled_landmarks(tmp_path) == ISBI19.names
    assert schema_of_labels(tmp_path).name == "aariz29"
    write(np.roll(points, 5, axis=0))
    assert schema_of_labels(tmp_path).names == [str(number) for number in range(1, 20)]
    assert "its 19 numbered points form no skull" in caplog.text


@needs_real_films
@pytest.mark.parametrize("name", ["wings", "chest"])
def test_correct_real_sets_are_not_accused_but_upside_down_they_are(name):
    schema = schema_of_labels(folder := default_data_root() / name)
    films = attach_films(read_labels(folder, schema), folder)[:40]
    assert inspect(films, schema).faults == []
    bottom = cv2.imread(str(films[0].path)).shape[0] - 1
    upward = [
        replace(film, landmarks={it: (x, bottom - y) for it, (x, y) in film.landmarks.items()})
        for film in films[:12]
    ]
    (fault,) = inspect(upward, schema).faults
    assert (fault.severity, "y counted upward" in fault.text) == (Severity.CERTAIN, True)
