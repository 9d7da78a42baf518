import json

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cjl_mm.anatomy import Tracer, distance_to_segments, load_schema
from cjl_mm.exceptions import DataError, ModelError, SchemaError
from cjl_mm.imaging import ORIENTATIONS, size_of, transform_points
from cjl_mm.io import (
    TRACER_FILE,
    default_data_root,
    load_atlas,
    read_aariz,
    read_film,
    read_tracer,
    write_tracer,
)
from cjl_mm.resources import ASSETS_DIR
from cjl_mm.scoring import normalised_spacing
from tests.helpers import AARIZ29, ISBI19, needs_real_films

POINTS = load_atlas().points(AARIZ29)
CORNERS = np.array([[40, 40], [260, 40], [260, 260], [40, 260]], float)
BOX = dict(
    name="box",
    landmarks=[dict(name=name) for name in "abcd"],
    atlas=[dict(name=name, x=x, y=y) for name, (x, y) in zip("abcd", CORNERS, strict=True)],
    outlines=[dict(name="edge", landmarks=[], points=[[150, 60], [150, 240]])],
)


@pytest.fixture(scope="module")
def shipped():
    return read_tracer(ASSETS_DIR / TRACER_FILE)


def distances(points, curve):
    x, y = np.transpose(points)
    return distance_to_segments(x, y, curve[:-1], curve[1:]).min(axis=0)[0]


def wavy_edge(amplitude):
    """A step from bright to dark at x = 150 + amplitude * sin(y / 40)."""
    y, x = np.indices((300, 300))
    return (120 - 80 * np.tanh(x - 150 - amplitude * np.sin(y / 40))).astype(np.uint8)


def test_an_outline_finds_an_edge_that_the_landmarks_do_not_show():
    schema = load_schema(BOX)
    tracer = Tracer.fit(schema, [(wavy_edge(0), CORNERS)])
    x, y = tracer(wavy_edge(10), schema, CORNERS)["edge"].T
    assert_allclose(x[2:-2], 150 + 10 * np.sin(y[2:-2] / 40), atol=1)


@pytest.mark.parametrize("name", ["Pn", "UL", "SoftPog", "Pog", "Me"])
def test_a_landmark_that_is_misplaced_does_not_pull_the_outline_off_its_edge(
    shipped, atlas_pixels, name
):
    points = POINTS.copy()
    points[AARIZ29.index(name)] += 8
    outline = next(it.name for it in AARIZ29.outlines if name in it.landmarks)
    curve = shipped(atlas_pixels, AARIZ29, points)[outline]
    assert distances([POINTS[AARIZ29.index(name)]], curve) < 2


@pytest.mark.parametrize("shift", [(12, 0), (-12, 0), (0, 12), (0, -12)])  # 3 mm
@pytest.mark.parametrize("name", ["Pog", "Me", "Ar", "ANS", "Pn"])
def test_an_outline_passes_through_a_placed_point_and_crosses_no_other(
    shipped, atlas_pixels, name, shift
):
    points = POINTS.copy()
    points[AARIZ29.index(name)] += shift
    outline = next(it.name for it in AARIZ29.outlines if name in it.landmarks)
    found = shipped(atlas_pixels, AARIZ29, points, placed=[name, "U1"])
    assert np.linalg.norm(found[outline] - points[AARIZ29.index(name)], axis=1).min() < 1e-6
    assert np.linalg.norm(np.diff(found[outline], axis=0), axis=1).max() < 8
    assert_allclose(found["sella"], shipped(atlas_pixels, AARIZ29, points)["sella"])
    jaw = found["mandible"].astype(np.float32)
    assert (
        min(cv2.pointPolygonTest(jaw, tuple(it), True) for it in found["symphysis"][1:20]) > -0.01
    )


@pytest.mark.parametrize("orientation", [it for it in ORIENTATIONS if not it.invert])
def test_the_tracing_follows_a_film_that_is_turned_mirrored_and_enlarged(
    shipped, atlas_pixels, orientation
):
    large = cv2.resize(atlas_pixels, None, fx=2.6, fy=2.6)
    matrix = orientation.matrix(size_of(large)) @ [[2.6, 0, 0.8], [0, 2.6, 0.8], [0, 0, 1]]
    found = shipped(orientation.apply(large), AARIZ29, transform_points(matrix, POINTS))
    for name, curve in shipped(atlas_pixels, AARIZ29, POINTS).items():
        assert distances(transform_points(np.linalg.inv(matrix), found[name]), curve).mean() < 0.6


@pytest.mark.parametrize(
    "points",
    [np.full((29, 2), np.nan), np.ones((29, 2)), POINTS * [1, 0], POINTS / 100],
    ids=["unlabelled", "one spot", "one line", "tiny"],
)
def test_landmarks_that_form_no_skull_give_no_outlines(shipped, atlas_pixels, points):
    assert shipped(atlas_pixels, AARIZ29, points) == {}


@pytest.mark.parametrize(("zoom", "shift"), [(1, 5000), (1, -5000), (300, 0)])
def test_landmarks_far_off_the_film_give_finite_outlines(shipped, atlas_pixels, zoom, shift):
    found = shipped(atlas_pixels, AARIZ29, POINTS * zoom + shift)
    assert np.isfinite(found["mandible"]).all()


def test_fitting_needs_labels(atlas_pixels):
    with pytest.raises(DataError, match="labels that tracing needs"):
        Tracer.fit(ISBI19, [(atlas_pixels, np.full((19, 2), np.nan))])


def test_the_shipped_tracer_has_the_outlines_of_the_schema(shipped, atlas_pixels):
    fitted = Tracer.fit(AARIZ29, [(atlas_pixels, POINTS)])
    assert shipped.leeways == fitted.leeways
    for name, curve in fitted.curves.items():
        assert_allclose(shipped.curves[name], curve, atol=0.01)
    assert shipped.landmarks.keys() == fitted.landmarks.keys()
    for name, point in shipped.landmarks.items():
        assert_allclose(point, POINTS[AARIZ29.index(name)], atol=0.06)


def test_a_large_overjet_does_not_drag_the_lower_lip_along(shipped, atlas_pixels):
    points, lip = POINTS.copy(), AARIZ29.index("LL")
    points[AARIZ29.index("U1"), 0] += 30
    points[lip] = np.nan
    assert distances([POINTS[lip]], shipped(atlas_pixels, AARIZ29, points)["lower profile"]) < 2


def test_a_tracers_file_keeps_it_and_a_damaged_one_is_named(shipped, tmp_path):
    write_tracer(path := tmp_path / "tracer.json", shipped)
    assert_allclose(read_tracer(path).profiles["sella"], shipped.profiles["sella"])
    stored = json.loads(path.read_text())
    del stored["outlines"][0]["points"][0]
    path.write_text(json.dumps(stored))
    with pytest.raises(ModelError, match=r"tracer\.json: damaged"):
        read_tracer(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (dict(atlas=BOX["atlas"][:3]), "4 landmarks in the atlas"),
        (dict(outlines=[], traced_targets=True), "no outlines"),
        (dict(outlines=[dict(name="x", landmarks=[], points=[[1, 2]])]), "two .* points"),
        (dict(outlines=[dict(BOX["outlines"][0], landmarks=["z"])]), "unknown landmark"),
        (dict(outlines=[dict(BOX["outlines"][0], leeway=0)]), "leeway"),
    ],
)
def test_faulty_outlines_are_refused(change, cause):
    with pytest.raises(SchemaError, match=cause):
        load_schema({**BOX, **change})


@pytest.mark.slow
@needs_real_films
def test_on_real_films_the_outlines_pass_labels_that_they_were_not_given(shipped):
    left_out = {"Pn": "upper profile", "SoftPog": "lower profile", "B": "mandible"}
    errors = []
    for film in read_aariz(default_data_root() / "aariz", "valid")[:10]:
        points = film.points(AARIZ29)
        spacing, _ = normalised_spacing(points, None, AARIZ29)
        points[AARIZ29.indices(left_out)] = np.nan
        found = shipped(read_film(film.path).pixels, AARIZ29, points)
        errors += [spacing * distances([film.landmarks[n]], found[o]) for n, o in left_out.items()]
    assert np.mean(errors) < 0.4
