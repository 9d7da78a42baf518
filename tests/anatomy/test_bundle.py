from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter1d

from cjl_mm.anatomy.snapping import Bundle, cheapest_paths

BUNDLE = Bundle([3, 5, 2, 5])


@pytest.fixture
def rows():
    return np.random.default_rng(0).normal(size=(15, 2))


def test_tangents_stay_within_each_curve(rows):
    alone = [np.gradient(curve, axis=0) for curve in BUNDLE.split(rows)]
    assert_allclose(BUNDLE.tangents(rows), np.concatenate(alone))


@pytest.mark.parametrize(("ends", "mode"), [("edge", "nearest"), ("reflect", "mirror")])
def test_smoothing_stays_within_each_curve(rows, ends, mode):
    alone = [gaussian_filter1d(curve, 2, axis=0, mode=mode) for curve in BUNDLE.split(rows)]
    assert_allclose(BUNDLE.smoothed(rows, 2, ends), np.concatenate(alone))


@pytest.mark.parametrize("seed", range(5))
def test_no_path_is_cheaper_than_the_one_chosen(seed):
    costs = np.random.default_rng(seed).normal(size=(15, 4))
    step_costs = np.array([0.9, 0.3, 0, 0.3, 0.9])

    def total(own, path):
        steps = np.diff(path)
        is_allowed = np.abs(steps).max() <= 2
        return own[range(len(own)), path].sum() + step_costs[steps + 2].sum() if is_allowed else 99

    chosen = BUNDLE.split(cheapest_paths(BUNDLE, costs, step_costs))
    for own, path in zip(BUNDLE.split(costs), chosen, strict=True):
        assert tuple(path) == min(product(range(4), repeat=len(own)), key=lambda it: total(own, it))
