import numpy as np
import pytest
from numpy.testing import assert_allclose

from cjl_mm import imaging
from cjl_mm.imaging import morph
from tests.reference import blob, centroid


@pytest.mark.parametrize(("zoom", "degrees"), [(0.13, 0), (0.3, 14), ((0.2, 0.25), -9), (1.7, 5)])
def test_pixels_and_points_move_together(zoom, degrees):
    point, size = (410.3, 287.8), (200, 240)
    matrix = imaging.view_matrix((400, 300), zoom, size, degrees)
    view = imaging.warp(blob((801, 643), point, sigma=12), matrix, size)
    assert_allclose(centroid(view), imaging.transform_points(matrix, point), atol=0.03)


@pytest.mark.parametrize(("zoom", "width"), [(0.4, 801), (0.3, 400), (0.1, 200)])
def test_halving_stops_above_the_zoom_and_keeps_the_geometry(zoom, width):
    point = 410.3, 287.8
    small, matrix = imaging.halved_toward(blob((801, 643), point, sigma=12), zoom)
    assert small.shape[1] == width
    assert_allclose(centroid(small), imaging.transform_points(matrix, point), atol=0.01)


@pytest.mark.parametrize("zoom", [0.3, 0.11])
@pytest.mark.parametrize("width", [600, 601, 603])
def test_halving_keeps_points_in_place_at_any_width(width, zoom):
    point = 480.3, 390.6
    small, matrix = imaging.halved_toward(blob((width, 500), point, sigma=20), zoom)
    assert_allclose(centroid(small), imaging.transform_points(matrix, point), atol=0.01)


def test_a_sliver_shrinks_to_at_least_a_pixel():
    sliver = np.ones((3, 4000), np.uint8)
    assert imaging.shrink(sliver, 0.01)[0].shape == (1, 40)
    assert len(imaging.halved_toward(sliver, 0.01)[0]) == 1


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (1000, 500))
    view = imaging.warp(stripes, imaging.fit_matrix((1000, 1000), (97, 97)), (97, 97))
    assert np.abs(view - 127.5).max() < 15


def test_fitting_pads_and_never_stretches():
    corners = imaging.transform_points(
        imaging.fit_matrix((400, 200), (100, 100)), [[-0.5, -0.5], [399.5, 199.5]]
    )
    assert_allclose(corners, [[-0.5, 24.5], [99.5, 74.5]])


@pytest.mark.parametrize("grey", [0, 255])
def test_a_plain_border_hardly_changes_the_view(grey):
    film = np.random.default_rng(0).integers(0, 255, (300, 200), np.uint8)
    assert_allclose(imaging.frame_matrix(film, (64, 96)), imaging.fit_matrix((200, 300), (64, 96)))
    bordered = np.pad(film, ((50, 900), (700, 10)), constant_values=grey)
    matrix = imaging.frame_matrix(bordered, (64, 96))
    assert_allclose(imaging.transform_points(matrix, [799.5, 199.5]), [31.5, 47.5], atol=0.01)
    assert matrix[0, 0] == pytest.approx(0.32 / 1.06, rel=0.01)


def test_standardising_removes_exposure_and_survives_a_blank():
    image = np.random.default_rng(0).random((8, 8))
    assert_allclose(imaging.standardise(3 * image + 40), imaging.standardise(image))
    assert not imaging.standardise(np.ones((8, 8))).any()


def test_rms_radius_skips_missing_points():
    assert imaging.rms_radius(np.array([[3, 4], [-3, -4], [np.nan, np.nan]])) == 5


def test_a_similarity_is_recovered():
    points = np.random.default_rng(0).random((5, 2))
    matrix = imaging.view_matrix((3, 4), 2.5, (10, 10), 30)
    assert_allclose(
        imaging.fit_similarity(points, imaging.transform_points(matrix, points)), matrix
    )


def test_morphing_takes_a_landmark_to_its_target():
    source = np.array([[10.0, 10], [190, 10], [10, 190], [190, 190], [90, 100]])
    target = np.array([*source[:4], [101, 94]])
    assert_allclose(
        centroid(morph(blob((200, 200), source[4], 2), source, target, (200, 200))),
        target[4],
        atol=0.2,
    )


def test_several_centres_give_each_its_own_view():
    centres = np.array([[3, 4], [50.5, -7], [0, 0]])
    alone = [imaging.view_matrix(centre, (2, 3), (10, 20), 30) for centre in centres]
    np.testing.assert_allclose(imaging.view_matrix(centres, (2, 3), (10, 20), 30), alone)
