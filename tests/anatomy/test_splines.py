import numpy as np
from numpy.testing import assert_allclose

from cjl_mm.anatomy import catmull_rom
from cjl_mm.anatomy.splines import distance_to_segments
from tests.reference import barry_goldman

POINTS = np.array([[0, 0], [10, 2], [11, 5], [4, 20], [-8, 21]], float)


def test_eq_1_equals_the_recursive_definition():
    assert_allclose(catmull_rom(POINTS, steps=10), barry_goldman(POINTS, steps=10), atol=1e-9)


def test_the_curve_passes_through_every_landmark():
    spans = catmull_rom(POINTS)
    assert_allclose([*spans[:, 0], spans[-1, -1]], POINTS, atol=1e-9)


def test_two_points_give_a_line():
    assert_allclose(catmull_rom(POINTS[:2], steps=4)[0], np.linspace(*POINTS[:2], 5), atol=1e-9)


def test_coincident_landmarks_give_a_finite_curve():
    assert np.isfinite(catmull_rom(POINTS[[0, 1, 1, 2]])).all()


def test_eq_2_beside_and_beyond_a_segment():
    start, end = np.array([[[0.0, 0]], [[10, 0]]])
    (distances,) = distance_to_segments(np.array([5, 13]), np.array([[4]]), start, end)
    assert_allclose(distances, [[4, 5]])
