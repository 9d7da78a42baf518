"""From a network's covariances to calibrated 90 % ellipses and review flags."""

import math
from dataclasses import dataclass

import numpy as np

from cjl_mm.imaging import COVERAGE

REVIEW_SHARE = 0.1
_ENOUGH_FILMS = 30  # with fewer, a landmark's own quantile is too noisy and all are pooled
# At this multiple of ``noisy_above`` and beyond, the first stage has its largest weight.
_VERY_NOISY, _LARGEST_WEIGHT = 1.1, 0.85


@dataclass(frozen=True)
class Calibration:
    """The split-conformal scales that turn a network's covariances into 90 % ellipses.

    Args:
        scales: For each landmark, the Mahalanobis distance that holds 90 % of the references.
        review_above: Landmarks whose ellipse is larger than this, in RMS radii, are flagged.
        conventions: For each landmark, the radius in RMS radii that holds 90 % of the differences
            between clinics. The detector adds it in quadrature. ``refit`` to one clinic drops it.
        noisy_above: A film whose median landmark has a larger SD than this, in RMS radii, is
            noisier than any validation film. None if those were too few to tell.
    """

    scales: tuple[float, ...]
    review_above: float
    conventions: tuple[float, ...] = ()
    noisy_above: float | None = None

    def regions(self, covariances: np.ndarray) -> np.ndarray:
        """Return the (..., K, 2, 2) matrices of the 90 % ellipses."""
        return covariances * np.square(self.scales)[:, None, None]

    def needs_review(self, covariances: np.ndarray) -> np.ndarray:
        """Flag the landmarks with large ellipses, given covariances in squared RMS radii."""
        return _size(self.regions(covariances)) > self.review_above

    def first_stage_weight(self, covariances: np.ndarray) -> float:
        """Return how far a film's refined points should move back toward the first stage's.

        Noise drowns the fine detail that a refiner reads, long before it hides the skull's shape.
        ``covariances`` are those of the film's landmarks, in squared RMS radii.
        """
        if self.noisy_above is None or not len(covariances):
            return 0
        noisiness = np.median(_size(covariances)) / self.noisy_above
        return float(np.interp(noisiness, (1, _VERY_NOISY), (0, _LARGEST_WEIGHT)))

    def refit(
        self, errors: np.ndarray, covariances: np.ndarray, least_factor: float = 0
    ) -> "Calibration":
        """Calibrate again, as ``fit`` does. With few films the scales keep their proportions."""
        factors = np.maximum(self.fit(errors, self.regions(covariances)).scales, least_factor)
        scales = factors * self.scales
        sizes = _size(covariances) * scales
        review_above = float(np.quantile(sizes, 1 - REVIEW_SHARE))
        return Calibration(tuple(scales.tolist()), review_above, noisy_above=self.noisy_above)

    @classmethod
    def fit(cls, errors: np.ndarray, covariances: np.ndarray) -> "Calibration":
        """Calibrate on (N, K, 2) errors, NaN where unlabelled, and covariances, in RMS radii."""
        distances = mahalanobis(errors, covariances)
        known = np.isfinite(distances)
        scales = [
            _conformal_quantile(column[mask] if mask.sum() >= _ENOUGH_FILMS else distances[known])
            for column, mask in zip(distances.T, known.T, strict=True)
        ]
        sizes = _size(covariances)
        noisy_above = float(np.median(sizes, axis=1).max())
        return cls(
            tuple(scales),
            review_above=float(np.quantile(sizes * scales, 1 - REVIEW_SHARE)),
            noisy_above=noisy_above if len(sizes) >= _ENOUGH_FILMS else None,
        )


def cross_validate(errors: np.ndarray, covariances: np.ndarray, folds: int = 5) -> dict[str, float]:
    """Return the cross-validated coverage of the ellipses, and how well the flags work."""
    covered, flagged = np.zeros((2, *errors.shape[:2]), bool)
    for fold in range(folds):
        held = np.arange(len(errors)) % folds == fold
        calibration = Calibration.fit(errors[~held], covariances[~held])
        covered[held] = mahalanobis(errors[held], calibration.regions(covariances[held])) <= 1
        flagged[held] = calibration.needs_review(covariances[held])
    lengths = np.linalg.norm(errors, axis=2)
    known = np.isfinite(lengths)
    metrics = dict(coverage=covered[known].mean(), flagged=flagged[known].mean())
    if 0 < metrics["flagged"] < 1:
        metrics["flagged_error_ratio"] = (
            lengths[known & flagged].mean() / lengths[known & ~flagged].mean()
        )
    return {name: round(float(value), 4) for name, value in metrics.items()}


def mahalanobis(errors: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Return the length of each error in standard deviations of its covariance."""
    return np.sqrt(np.einsum("...i,...ij,...j", errors, np.linalg.inv(covariances), errors))


def _conformal_quantile(distances: np.ndarray) -> float:
    rank = min(math.ceil((len(distances) + 1) * COVERAGE), len(distances))
    return float(np.sort(distances)[rank - 1])


def _size(matrices: np.ndarray) -> np.ndarray:
    return np.sqrt(np.trace(matrices, axis1=-2, axis2=-1))
