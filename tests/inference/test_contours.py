import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cjl_mm import Detector
from cjl_mm.anatomy import distance_to_segments, load_schema
from cjl_mm.cli.main import main
from cjl_mm.findings import trace_contours, tracer_for
from cjl_mm.io import ATLAS_IMAGE, TRACER_FILE, Film, load_atlas, read_result, write_tracer
from cjl_mm.reporting.overlay import TRACING, backdrop, draw_overlay
from cjl_mm.reporting.svg import write_svg
from cjl_mm.resources import SHIPPED_MODEL_DIR
from tests.helpers import AARIZ29, changed

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def result(detector):
    return detector(ATLAS_IMAGE, spacing=0.25)


def by_name(contours):
    return {contour.name: np.array(contour.points) for contour in contours}


def test_a_result_has_each_outline_with_points_a_millimetre_apart(result):
    assert [(it.name, it.seen) for it in result.contours] == [
        (outline.name, True) for outline in AARIZ29.outlines
    ]
    for points in by_name(result.contours).values():
        assert np.linalg.norm(np.diff(points, axis=0), axis=1).mean() == pytest.approx(4, abs=0.3)
    profile = by_name(result.contours)["upper profile"]
    x, y = np.array(load_atlas().landmarks["Pn"])
    assert distance_to_segments(x, y, profile[:-1], profile[1:]).min() < 1.5


@pytest.mark.slow
def test_an_inverted_film_has_the_same_outlines(detector, result, atlas_pixels):
    inverted = by_name(detector(255 - atlas_pixels).contours)
    for name, points in by_name(result.contours).items():
        assert_allclose(inverted[name], points, atol=1)


def test_an_outline_ends_at_the_films_edge_and_is_unseen_if_mostly_beyond(detector, atlas_pixels):
    film, points = Film(atlas_pixels[:655], None, None), load_atlas().points(AARIZ29)
    contours = trace_contours(detector.tracer, film, AARIZ29, points, np.ones(29, bool))
    assert {it.name for it in contours if not it.seen} >= {"symphysis", "lower profile"}
    assert by_name(contours)["symphysis"][:, 1].max() > 700  # a guess
    film = Film(atlas_pixels[:735], None, None)
    contours = trace_contours(detector.tracer, film, AARIZ29, points, np.ones(29, bool))
    assert 725 < by_name(contours)["lower profile"][:, 1].max() <= 734


@pytest.mark.slow
def test_a_model_folders_own_tracer_wins_and_another_anatomy_has_none(detector, tmp_path):
    folder = shutil.copytree(SHIPPED_MODEL_DIR, tmp_path / "model")
    sella = {
        key: {"sella": getattr(detector.tracer, key)["sella"]} for key in ("curves", "profiles")
    }
    write_tracer(folder / TRACER_FILE, replace(detector.tracer, **sella))
    assert [contour.name for contour in Detector(folder)(ATLAS_IMAGE).contours] == ["sella"]
    hand = load_schema(dict(name="hand", landmarks=[dict(name=name) for name in "ABNRS"]))
    assert tracer_for(tmp_path, hand) is None


def test_the_overlay_shows_the_outlines_that_are_seen(result, atlas_pixels):
    def traced_pixels(shown):
        picture = np.asarray(draw_overlay(atlas_pixels, shown, AARIZ29))
        assert picture.shape == backdrop(atlas_pixels, result.points)[0].shape
        return (picture == TRACING).all(axis=2).sum()

    unseen = tuple(replace(contour, seen=False) for contour in result.contours)
    assert traced_pixels(changed(result, contours=unseen)) == 0 < 1000 < traced_pixels(result)


def test_the_svg_has_the_results_points_at_life_size(result, tmp_path):
    flags = ["--out", str(tmp_path), "--spacing", "0.25", "--formats", "json,svg"]
    for _ in range(2):  # the second call knows the files as this film's own
        assert main(["predict", str(ATLAS_IMAGE), *flags]) == 0
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == [
        "atlas.json",
        "atlas.tracing.svg",
    ]
    assert read_result(tmp_path / "atlas.json") == result
    root = ElementTree.parse(tmp_path / "atlas.tracing.svg").getroot()
    assert (root.get("width"), root.get("viewBox")) == ("180.00mm", "-0.5 -0.5 720 880")
    lines = root.findall(f"{SVG}g[@id='contours']/{SVG}polyline")
    for line, contour in zip(lines, result.contours, strict=True):
        assert line.find(f"{SVG}title").text == contour.name
        drawn = [pair.split(",") for pair in line.get("points").split()]
        assert_allclose(np.array(drawn, float), contour.points)


def test_a_name_with_markup_stays_text_in_the_svg(result, atlas_pixels, tmp_path):
    odd = replace(result.landmarks[0], name="<script>&", review=False)
    renamed = changed(result, landmarks=(odd, *result.landmarks[1:]))
    write_svg(tmp_path / "a.svg", atlas_pixels, renamed, AARIZ29)
    assert ElementTree.parse(tmp_path / "a.svg").find(f".//{SVG}text").text == odd.name
