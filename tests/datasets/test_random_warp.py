import cv2
import numpy as np
from numpy.testing import assert_allclose
from scipy.ndimage import center_of_mass

from cjl_mm.datasets import RandomWarp

POINTS = np.array([[[x, y] for x in (200, 400, 600) for y in (240, 500, 760)]], np.float32)


def dotted_sample():
    """A film at half the labels' size, with a blurred dot at each of them."""
    film = np.zeros((500, 400), np.float32)
    film[tuple(POINTS[0, :, ::-1].T.astype(int) // 2)] = 10_000
    return dict(
        film=cv2.GaussianBlur(film, (0, 0), 3).astype(np.uint8),
        film_matrix=np.diag([0.5, 0.5, 1]),
        keypoints=POINTS.copy(),
        keypoints_visible=np.ones((1, 9)),
        outlines=np.stack([POINTS[0], np.full((9, 2), np.nan)]),
    )


def test_labels_and_outlines_follow_the_film():
    np.random.seed(0)
    for _ in range(5):
        bent = RandomWarp(prob=1)(dotted_sample())
        points = bent["keypoints"][0]
        assert np.linalg.norm(points - POINTS[0], axis=1).mean() > 5
        for point in points / 2:
            left, top = corner = point.round().astype(int) - 15
            dot = center_of_mass(bent["film"][top : top + 31, left : left + 31])
            assert_allclose(corner + dot[::-1], point, atol=0.2)
        assert_allclose(bent["outlines"][0], points, atol=1e-3)
        assert np.isnan(bent["outlines"][1]).all()


def test_the_cached_film_is_untouched():
    sample = dotted_sample()
    cached = sample["film"]
    RandomWarp(prob=1)(sample)
    assert np.array_equal(cached, dotted_sample()["film"])


def test_a_film_with_one_label_has_no_size_to_bend_by():
    sample = dict(dotted_sample(), keypoints_visible=np.eye(1, 9))
    assert np.array_equal(RandomWarp(prob=1)(sample)["keypoints"], POINTS)
