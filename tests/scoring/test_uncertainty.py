import numpy as np
import pytest

from cjl_mm.imaging import Ellipse
from cjl_mm.scoring import Calibration, cross_validate


def evidence(films):
    """Two landmarks, whose true SDs are 1 and 3 times the predicted ones."""
    random = np.random.default_rng(0)
    sds = random.uniform(0.5, 2, (films, 2, 1))
    errors = random.normal(size=(films, 2, 2)) * sds * [[1], [3]]
    return errors, sds[..., None] ** 2 * np.eye(2)


def test_the_angle_runs_from_x_toward_y():
    ellipse = Ellipse.from_matrix(np.array([[5.0, 4], [4, 5]]))
    assert (ellipse.major, ellipse.minor, ellipse.angle) == pytest.approx((3, 1, 45))
    assert ellipse.contains(2, 2)
    assert not ellipse.contains(1, -1)
    assert ellipse.outline()[0] == pytest.approx([3 / 2**0.5] * 2)


def test_each_landmark_gets_the_gaussian_quantile_of_its_own_errors():
    quantile = np.sqrt(-2 * np.log(0.1))
    assert Calibration.fit(*evidence(4000)).scales == pytest.approx(
        [quantile, 3 * quantile], rel=0.03
    )


def test_the_quantile_has_the_finite_sample_correction():
    errors = np.arange(1.0, 41)[:, None, None] * [1, 0]
    assert Calibration.fit(errors, np.tile(np.eye(2), (40, 1, 1, 1))).scales == (37,)  # ⌈41 · 0.9⌉


def test_few_or_missing_labels_are_pooled():
    errors, covariances = evidence(10)
    errors[:, 1] = np.nan
    first, second = Calibration.fit(errors, covariances).scales
    assert 0 < first == second < np.inf


def test_cross_validation_covers_nine_tenths_and_flags_the_worst_tenth():
    figures = cross_validate(*evidence(1000))
    assert figures["coverage"] == pytest.approx(0.9, abs=0.01)
    assert figures["flagged"] == pytest.approx(0.1, abs=0.01)
    assert figures["flagged_error_ratio"] > 2


def test_only_a_film_that_is_noisier_than_the_validation_films_leans_on_the_first_stage():
    errors, covariances = evidence(200)
    calibration = Calibration.fit(errors, covariances)
    assert not any(calibration.first_stage_weight(film) for film in covariances)
    assert calibration.first_stage_weight(100 * covariances[0]) == 0.85
    assert calibration.refit(*evidence(10)).noisy_above == calibration.noisy_above
    assert Calibration.fit(*evidence(10)).first_stage_weight(100 * covariances[0]) == 0
