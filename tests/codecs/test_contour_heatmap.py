import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from cjl_mm.codecs import ContourHeatmap
from cjl_mm.io import load_atlas
from tests.helpers import AARIZ29
from tests.reference import barry_goldman

SIZE = (192, 224)
POINTS = load_atlas().points(AARIZ29) / 3.5


def encode(points, missing=(), sigma=1):
    visible = np.ones((1, 29))
    visible[0, AARIZ29.indices(missing)] = 0
    encoded = ContourHeatmap(SIZE, 4, sigma).encode(points[None], visible, AARIZ29)
    return encoded["contour_heatmaps"], encoded["contour_weights"]


@pytest.mark.parametrize(("sigma", "shift"), [(1, 0), (2, 0), (1, 70), (1, -500)])
def test_eq_1_to_3_against_brute_force(sigma, shift):
    heatmaps, weights = encode(POINTS + shift, sigma=sigma)
    cell_centres = np.indices((56, 48))[::-1].reshape(2, -1).T * 4 + 1.5
    for contour, heatmap in zip(AARIZ29.contours, heatmaps, strict=True):
        curve = barry_goldman(POINTS[AARIZ29.indices(contour.landmarks)] + shift, 400)
        distance = cdist(cell_centres, curve.reshape(-1, 2)).min(axis=1) / 4
        expected = np.exp(-(distance**2) / (2 * sigma**2)) * (distance <= 3 * sigma)
        off_the_cut = np.abs(distance - 3 * sigma) > 0.05
        assert_allclose(heatmap.ravel()[off_the_cut], expected[off_the_cut], atol=0.01)
    assert weights.all()


def test_a_missing_landmark_masks_what_depends_on_it_and_no_more():
    full, _ = encode(POINTS)
    points = POINTS.copy()
    points[19:] = 0
    heatmaps, weights = encode(points, missing=AARIZ29.names[19:])
    assert_allclose(heatmaps * weights, full * weights, atol=1e-6)

    def mandible_weight(name):
        x, y = (POINTS[AARIZ29.index(name)] // 4).astype(int)
        return weights[3, y, x]

    assert (mandible_weight("Me"), mandible_weight("Ar")) == (1, 0)
    assert weights[2].all()  # the maxilla is whole
    assert not weights[6].any()  # every span of the upper lip depends on Pn


def test_a_subclass_is_passed_only_what_its_encode_takes():
    class OwnHeatmap(ContourHeatmap):
        def encode(self, keypoints, keypoints_visible, schema):
            return super().encode(keypoints, keypoints_visible, schema)

    assert OwnHeatmap.auxiliary_encode_keys == {"schema"} < ContourHeatmap.auxiliary_encode_keys
