"""The mean shape of some landmarks, and its rigid and smooth alignment with those of a film."""

from collections.abc import Sequence

import numpy as np

from cjl_mm.imaging import distances_between, fit_similarity, rms_radius, transform_points

LEAST_FOR_A_POSE = 3  # landmarks
_MIRROR = np.diag([-1.0, 1, 1])
# The field that bends a shape is a Gaussian process: its lengths in RMS radii, with their shares.
_LENGTHS = {0.6: 0.75, 0.2: 0.25}


def pose_of(points: np.ndarray, shape: np.ndarray, may_mirror: bool = False) -> np.ndarray:
    """Return the similarity transform that aligns (K, 2) points, NaN if missing, with a shape."""
    known = np.isfinite(points + shape).all(axis=1)
    points, shape = points[known], shape[known]
    poses = [
        fit_similarity(transform_points(side, points), shape) @ side
        for side in ([np.eye(3), _MIRROR] if may_mirror else [np.eye(3)])
    ]
    return min(poses, key=lambda pose: np.square(transform_points(pose, points) - shape).sum())


def mean_shape(shapes: Sequence[np.ndarray], may_mirror: bool) -> np.ndarray:
    """Return the mean of (K, 2) shapes, NaN where missing, aligned with the most complete one."""
    mean = max(shapes, key=lambda shape: np.isfinite(shape).sum())
    for _ in range(2):
        laid = [
            transform_points(pose_of(it, mean, may_mirror), it)
            for it in shapes
            if np.isfinite(it + mean).all(axis=1).sum() >= LEAST_FOR_A_POSE
        ]
        mean = np.ma.masked_invalid(laid).mean(axis=0).filled(np.nan)
    return mean


def bending(
    shape: np.ndarray, points: np.ndarray, places: np.ndarray, noise: float | np.ndarray = 0.1
) -> np.ndarray:
    """Return how far (N, 2) places move with a shape that is bent toward (K, 2) points.

    ``noise`` is each point's variance, as a share of the field's.
    """
    radius = rms_radius(shape)

    def covariance(these: np.ndarray) -> np.ndarray:
        distances = distances_between(these, shape) / radius
        terms = [share * np.exp(-((distances / it) ** 2) / 2) for it, share in _LENGTHS.items()]
        return np.sum(terms, axis=0)

    noisy = covariance(shape) + noise * np.eye(len(shape))
    return covariance(places) @ np.linalg.solve(noisy, points - shape)
