import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RBFInterpolator

from cjl_mm.imaging import ThinPlateSpline


@pytest.mark.parametrize("smoothing", [0, 50])
@pytest.mark.parametrize("side", [100, 6000])
def test_the_spline_is_scipys(smoothing, side):
    rng = np.random.default_rng(0)
    source, others = rng.uniform(0, side, (2, 29, 2))
    target, points = source + rng.normal(0, side / 50, source.shape), np.vstack([source, others])
    assert_allclose(
        ThinPlateSpline(source, target, smoothing)(points),
        RBFInterpolator(source, target, smoothing=smoothing)(points),
        atol=1e-4,
    )
