"""A clinic's convention: where its doctors put each landmark, relative to a model.

Each landmark's true offset is estimated from a few noisy ones. Lengths are in RMS radii.
"""

from dataclasses import dataclass

import numpy as np

from cjl_mm.imaging import rms_radius

_STEPS = 10  # of expectation maximisation, which has settled by then
_DEGREES_OF_FREEDOM = 4  # of Student's t: about the tails of labels' errors
_LEAST_VARIANCE = 1e-20
# How far a convention may lie from the model's, as SDs from about 0.15 to 5 mm.
_OFFSET_SDS = 0.0033 * 2.0 ** np.arange(6)


@dataclass(frozen=True)
class Convention:
    """An offset for each landmark in the skull's own frame, which turns and scales with it.

    Args:
        shape: The (K, 2) landmarks that define the frame, centred and of RMS radius 1.
        offsets: The (K, 2) offsets in that frame.
    """

    shape: np.ndarray
    offsets: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Move a model's (K, 2) points to where the clinic would put them."""
        return points + self.offsets @ _to_film(self.shape, points)

    @classmethod
    def fit(cls, predicted: np.ndarray, labelled: np.ndarray) -> "Convention":
        """Learn from (N, K, 2) points of a model and their labels, which are NaN where missing."""
        shape = (predicted[0] - predicted[0].mean(axis=0)) / rms_radius(predicted[0])
        in_frame = np.array(
            [
                (labels - points) @ np.linalg.pinv(_to_film(shape, points))
                for points, labels in zip(predicted, labelled, strict=True)
            ]
        )
        return cls(shape, typical_offsets(in_frame))


def _to_film(shape: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the 2×2 map that best fits a centred shape to points, mirrored or stretched too."""
    return np.linalg.lstsq(shape, points, rcond=None)[0]


def typical_offsets(offsets: np.ndarray) -> np.ndarray:
    """Turn (N, K, 2) offsets on N films, NaN where missing, into (K, 2) for use on new films."""
    known = np.isfinite(offsets).all(axis=2)
    (usable,) = np.nonzero(known.sum(axis=0) >= 2)
    typical = np.zeros(offsets.shape[1:])
    if len(usable):
        means, variances = zip(
            *(_robust_mean(offsets[known[:, k], k]) for k in usable), strict=True
        )
        typical[usable] = _shrunk(np.array(means), np.array(variances))
    return typical


def _robust_mean(offsets: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the centre of Student's t fitted to (N, 2) offsets, and its variance along an axis.

    A slip of the hand on one film hardly moves it.
    """
    dof, centre, weights = _DEGREES_OF_FREEDOM, np.median(offsets, axis=0), np.ones(len(offsets))
    for _ in range(_STEPS):
        squared = ((offsets - centre) ** 2).sum(axis=1)
        scale = max(weights @ squared / (2 * len(offsets) - 2), _LEAST_VARIANCE)
        weights = (dof + 2) / (dof + squared / scale)
        centre = np.average(offsets, axis=0, weights=weights)
    return centre, scale / weights.sum() * (dof + 4) / (dof + 2)


def _shrunk(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Shrink (K, 2) means toward zero by empirical Bayes.

    The prior is a mixture of narrow and wide Gaussians, whose shares all landmarks decide together.
    A clinic that differs in one landmark keeps that offset whole, and gets little noise elsewhere.
    """
    priors = _OFFSET_SDS[:, None] ** 2
    totals = priors + variances
    log_likelihoods = -(means**2).sum(axis=1) / (2 * totals) - np.log(totals)
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=0))
    shares = np.ones_like(priors)
    for _ in range(_STEPS):
        posteriors = shares * likelihoods / (shares * likelihoods).sum(axis=0)
        shares = 1 + posteriors.sum(axis=1, keepdims=True)
    return means * (posteriors * priors / totals).sum(axis=0)[:, None]
