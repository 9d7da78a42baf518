import numpy as np
import pytest

from cjl_mm.benchmark.plots import error_maps
from cjl_mm.benchmark.row_results import Cost, RowResult
from cjl_mm.scoring import Comparison, normalised_spacing
from tests.helpers import ISBI19


def missing_by(mm):
    reference = np.random.default_rng(0).uniform(0, 1000, (len(ISBI19), 2))
    shift = np.array([mm / normalised_spacing(reference, None, ISBI19)[0], 0])
    film = Comparison(reference + shift, reference, None, "device", "target")
    return RowResult(f"{mm} mm", "comparison", ISBI19, {0: [film]}, Cost(1, 1, 1), True, [1])


@pytest.mark.parametrize("failed", [50, np.nan])
@pytest.mark.parametrize("others", [[2], [1, 2]])
def test_a_failed_model_does_not_set_the_error_maps_colours(others, failed):
    figure = error_maps([missing_by(mm) for mm in (*others, failed)])
    assert figure.axes[0].images[0].get_clim() == pytest.approx((0, 2))
