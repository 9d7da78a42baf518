"""Landmarks that the model lacks: placing them, their proposals, and a blind tracing."""

import json
import re
import shutil
from itertools import product
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cjl_mm.anatomy import Landmark, Schema, analyse, load_schema
from cjl_mm.inference import Detector
from cjl_mm.io import ATLAS_IMAGE, load_atlas, read_labels, read_result
from cjl_mm.io.kept_schema import kept_schema
from cjl_mm.reporting import evaluate
from cjl_mm.resources import NO_MODEL_DIR
from cjl_mm.review import open_review
from cjl_mm.review.edits import EditError
from tests.helpers import AARIZ29, cjl, rows, with_a_ruler
from tests.review.browsing import choose, in_chromium, on_screen, press, saved
from tests.toy_anatomy import write_toys

pytestmark = pytest.mark.slow

EXTENDED = load_schema("extended39")
SPOTS = dict(head=(64, 20), hand=(25, 55), knee=(85, 75), foot=(50, 105))
REVIEWED = dict(kind="reviewed", before=False, after=True)


@pytest.fixture
def batch(tmp_path):
    """Three toys in `films`, whose labels lie beside that folder."""
    write_toys(tmp_path / "films", 3, SPOTS).rename(tmp_path / "labels.csv")
    return tmp_path


def place(session, digest, name, x, y):
    after = dict(x=x, y=y, seen=True)
    return session.edit(digest, dict(kind="landmark", name=name, before=None, after=after))


def test_the_further_measurements_have_their_usual_signs_and_sizes_on_the_atlas():
    points = load_atlas().points(EXTENDED)
    points[29:] = [(it.x, it.y) for it in EXTENDED.atlas[-10:]]
    values = {it.name: it.value for it in analyse(EXTENDED, points, (0.23, 0.23))}
    # The atlas averages orthodontic patients, whose profile is more convex than the norm.
    usual = {"Nasolabial angle": 102, "Facial convexity": 19, "Facial axis": 90, "N-S-Ba": 130}
    for name, value in (usual | {"Hy-MP": 15, "Upper pharynx": 15, "Lower pharynx": 12}).items():
        assert values[name] == pytest.approx(value, abs=6), name


def test_a_proposal_gives_no_label_and_no_value_until_it_is_accepted(tmp_path):
    film, out = shutil.copy(ATLAS_IMAGE, tmp_path), tmp_path / "out"
    with open_review(Detector(schema=EXTENDED), [tmp_path / "atlas.png"], out) as session:
        (digest,) = session.digests
        shown = session.details(digest)
        proposal = next(it for it in shown.landmarks if it.name == "Cm").model
        assert np.hypot(proposal.x - 592, proposal.y - 473) < 6
        assert "Nasolabial angle" not in [row.name for row in shown.rows]
        assert read_labels(out, EXTENDED)[0].landmarks.keys() == set(AARIZ29.names)

        shown = place(session, digest, "Cm", proposal.x, proposal.y)
        assert "Nasolabial angle" in [row.name for row in shown.rows]
        assert (shown.summary.corrected, session.overview().optional[0]) == (0, "Ba")
        session.add_measurement(dict(name="Face", landmarks=["N", "S", "Me"]))
        for name in ("basion", " ", "a+b"):
            with pytest.raises(EditError):
                session.add_landmark(name)
        session.edit(digest, REVIEWED)

    # Later commands need no --schema.
    assert cjl("predict", film, "--out", out) == 0
    assert cjl("report", out, "--out", tmp_path / "reports", "--formats", "csv") == 0
    for folder in (out, tmp_path / "reports"):
        table = {row["measurement"]: row for row in rows(folder / "measurements.csv")}
        assert all(table[name]["value"] for name in ("Nasolabial angle", "Face"))
        assert table["N-S-Ba"]["withheld"] == "Ba is not placed"
        assert {row["reviewed"] for row in table.values()} == {"true"}
    accepted = read_result(out / "atlas.json")["Cm"]
    assert (accepted.origin, accepted.accepted) == ("proposed", True)
    assert cjl("review", film, "--out", out, "--blind", "--no-browser") == 1

    # A point that a person placed is no prediction of the model, and so gets no error of 0.
    evaluation = evaluate(out, out, EXTENDED)
    assert evaluation.identical_points == len(AARIZ29)


def test_a_models_own_guesses_neither_teach_it_nor_flatter_its_error(batch, capsys):
    films, out, model = batch / "films", batch / "out", batch / "model"
    first, *_ = rows(batch / "labels.csv")
    detector = Detector(NO_MODEL_DIR, further=Schema("toys", tuple(map(Landmark, SPOTS))))
    with open_review(detector, [films], out) as session:
        digests = {it.name: it.id for it in session.overview().films}
        for name in reversed(SPOTS):
            point = float(first[f"{name}_x"]), float(first[f"{name}_y"])
            place(session, digests["toy0.png"], name, *point)
        session.edit(digests["toy0.png"], REVIEWED)
        assert session.overview().learning.is_busy
    assert cjl("adapt", out, "--out", model) == 0
    assert cjl("predict", films, "--out", out, "--model", model) == 0
    assert [row["landmark"] for row in rows(out / "landmarks.csv")] == [*SPOTS] * 3
    assert [it.name for it in read_result(out / "toy0.json").landmarks] == [*SPOTS]

    # One film is only marked as reviewed. On the other, each learned point is also accepted.
    with open_review(Detector(model), [films], out) as session:
        assert session.edit(digests["toy1.png"], REVIEWED).summary.guesses == [*SPOTS]
        for name in SPOTS:
            session.edit(digests["toy2.png"], dict(REVIEWED, kind="accepted", name=name))
        session.edit(digests["toy2.png"], REVIEWED)
    assert [len(it.landmarks) for it in read_labels(out, detector.schema)] == [4, 0, 4]
    capsys.readouterr()
    assert cjl("adapt", out, "--out", model) == 0
    assert re.search(r"\| head +\| +2 \| +unknown \|", capsys.readouterr().out)

    # Only a film that another model would change gets the hint, which names the folder's model.
    assert cjl("predict", films, "--out", out) == 0
    assert "keep the points" not in capsys.readouterr().err
    with open_review(Detector(model), [films / "toy2.png"], out) as session:
        session.edit(digests["toy1.png"], dict(kind="reviewed", before=True, after=False))
    assert cjl("predict", films, "--out", out) == 0
    assert f"`--model {model}` would replace them" in capsys.readouterr().err


def test_a_second_tracing_of_a_few_points_on_a_few_films_is_compared(
    tmp_path, atlas_pixels, capsys, caplog
):
    atlas = dict(load_atlas().landmarks, Cm=(592, 473))
    films = [shutil.copy(ATLAS_IMAGE, tmp_path / "a.png"), tmp_path / "b.png"]
    Image.fromarray(atlas_pixels[1:]).save(films[1])

    def trace(folder, paths, names, shift=0):
        detector = Detector(NO_MODEL_DIR, further=EXTENDED)
        with open_review(detector, paths, tmp_path / folder, is_blind=True) as session:
            for digest, name in product(session.digests, names):
                x, y = atlas[name]
                place(session, digest, name, x + shift * (name == "Sn"), y)
        return tmp_path / folder

    def compare(first, second):
        words = "--predictions", first, "--labels", second, "--csv", tmp_path / "agreement.csv"
        return cjl("evaluate", *words)

    whole = trace("first", films, atlas)
    part = trace("second", films[:1], ["Cm", "Sn", "UL"], shift=2)
    for sides in ((whole, part), (part, whole)):
        assert compare(*sides) == 0
        (row,) = rows(tmp_path / "agreement.csv")
        assert (row["measurement"], float(row["MAE"]) > 1) == ("Nasolabial angle", True)
    assert "left out 1 films that" in caplog.text

    capsys.readouterr()
    assert compare(trace("third", films[:1], ["A", "N", "Pog"]), whole) == 1
    assert re.search("for the sign of .*Convexity.*, also place S, N, B", capsys.readouterr().err)


def test_a_blind_tracing_shows_no_points_and_no_names(batch, reviewing):
    with reviewing(("films", "--blind")) as (_, address), urlopen(f"{address}overview") as answer:
        overview = json.load(answer)
    assert overview["learning"] is None
    assert [(len(it["unplaced"]), it["name"][:5]) for it in overview["films"]] == [
        (29, "Film ")
    ] * 3
    assert not read_result(batch / "films-blind/toy0.json").landmarks


def test_a_skull_that_is_traced_from_nothing_gets_its_scale_and_values(tmp_path, atlas_pixels):
    Image.fromarray(with_a_ruler(atlas_pixels)).save(film := tmp_path / "film.png")
    detector = Detector(NO_MODEL_DIR, further=load_schema("isbi19"))
    with open_review(detector, [film], tmp_path / "out", "ruler", is_blind=True) as session:
        (digest,) = session.digests
        assert session.report(digest).startswith(b"%PDF")
        for name in detector.to_place:
            shown = place(session, digest, name, *load_atlas().landmarks[name])
    assert shown.spacing == pytest.approx((0.23, 0.23), rel=0.02)
    assert shown.rows
    assert not shown.warnings


def test_two_untouched_runs_are_said_to_be_identical(tmp_path, capsys):
    assert cjl("predict", ATLAS_IMAGE, "--out", tmp_path / "a", "--formats", "json") == 0
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    words = "evaluate", "--predictions", tmp_path / "a", "--labels", tmp_path / "b", "--csv"
    for _ in range(2):
        assert cjl(*words, tmp_path / "agreement.csv") == 0
    assert "29 of 29 points are identical" in capsys.readouterr().err
    assert rows(tmp_path / "agreement.csv")[0]["Dahlberg"] == "0.0"
    assert cjl(*words, tmp_path / "a/atlas.json") == 1


@in_chromium
def test_one_film_labelled_in_the_browser_gives_points_on_the_others(batch, browser, reviewing):
    labels = [
        np.array([*row.values()][1:], float).reshape(-1, 2) for row in rows(batch / "labels.csv")
    ]
    words = "films", "--out", "out", "--model", "none", "--landmarks", "head,hand,knee"
    with reviewing(words) as (_, address):
        page = browser.new_page(viewport=dict(width=1366, height=768))
        page.goto(address)
        for name, point in zip(SPOTS, labels[0], strict=True):
            if name == "foot":
                page.get_by_label("New landmark").fill(name)
                choose(page, "Add")
            expect(page.get_by_text(f"Click where {name} belongs")).to_be_visible()
            page.mouse.click(*on_screen(page, *point))
            saved(page)
        press(page, "Enter")
        expect(page.get_by_text("are proposals")).to_be_visible(timeout=120_000)
        assert not read_result(batch / "out/toy1.json").landmarks
        expect(page.get_by_text(re.compile("patient|norm"))).to_have_count(0)
        choose(page, "Accept all")
        press(page, "m")
        accepted = read_result(batch / "out/toy1.json").points
        assert np.abs(accepted - labels[1]).max() < 2
        for point in accepted[:3]:
            page.mouse.click(*on_screen(page, *point))
        page.get_by_label("Name for head-hand-knee").fill("Elbow")
        choose(page, "Keep for every film")
        expect(page.get_by_text("Elbow", exact=True)).to_be_visible()
        page.close()
    assert kept_schema(batch / "out").names == list(SPOTS)
    assert [it.name for it in read_result(batch / "out/toy0.json").measurements] == ["Elbow"]
