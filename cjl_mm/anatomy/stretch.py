"""Tell from a skull's landmarks that its film was resized to another aspect ratio.

Faces vary, but hardly in the way of a stretch, which changes all proportions at once. So the
stretch is estimated by generalised least squares, against the covariance of ordinary shapes.
"""

from dataclasses import dataclass

import numpy as np

from cjl_mm.imaging import fit_similarity, rms_radius, transform_points

_LEAST_LANDMARKS = 12
_FREE = 1e3  # the variance allowed to position, size and tilt, so that they are ignored
_RIDGE = 0.008**2  # in squared RMS radii: a third of a millimetre that any point may be off


@dataclass(frozen=True)
class ShapeModel:
    """The mean and the covariance of upright shapes, in RMS radii.

    Args:
        limit: The largest estimated stretch, in standard errors, that an ordinary face has.
    """

    landmarks: tuple[str, ...]
    mean: tuple[tuple[float, float], ...]
    covariance: tuple[tuple[float, ...], ...]
    limit: float

    @classmethod
    def fit(cls, landmarks: list[str], shapes: np.ndarray, limit: float) -> "ShapeModel":
        """Learn from (N, K, 2) upright shapes with square pixels."""
        mean = np.mean([(it - it.mean(axis=0)) / rms_radius(it) for it in shapes], axis=0)
        aligned = np.array([transform_points(fit_similarity(it, mean), it) for it in shapes])
        covariance = np.cov(aligned.reshape(len(shapes), -1), rowvar=False).round(7)
        rows = (
            tuple(map(tuple, it.tolist())) for it in (aligned.mean(axis=0).round(5), covariance)
        )
        return cls(tuple(landmarks), next(rows), next(rows), limit)

    def estimate(self, points: np.ndarray) -> tuple[float, float]:
        """Return the log of the stretch in width over that in height, and its standard error.

        ``points`` is (K, 2) and upright, with NaN for those that are missing.
        """
        known = np.isfinite(points).all(axis=1)
        if known.sum() < _LEAST_LANDMARKS or not rms_radius(points) > 0:
            return 0, np.inf
        mean, chosen = np.array(self.mean)[known], known.repeat(2)
        aligned = transform_points(fit_similarity(points[known], mean), points[known])
        moves = [
            mean,
            mean[:, ::-1] * (-1, 1),
            *(np.broadcast_to(it, mean.shape) for it in np.eye(2)),
        ]
        free = np.reshape(moves, (4, -1))
        covariance = np.array(self.covariance)[np.ix_(chosen, chosen)]
        covariance += _FREE * free.T @ free + _RIDGE * np.eye(chosen.sum())
        stretching = (mean * (0.5, -0.5)).ravel()
        weights = np.linalg.solve(covariance, stretching)
        precision = float(weights @ stretching)
        return float(weights @ (aligned - mean).ravel()) / precision, precision**-0.5

    def stretch_of(self, points: np.ndarray) -> float | None:
        """Return by what factor a shape is too wide, unless an ordinary face might have it."""
        stretch, error = self.estimate(points)
        return float(np.exp(stretch)) if abs(stretch) > self.limit * error else None
