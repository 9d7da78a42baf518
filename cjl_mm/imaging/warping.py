"""Bend an image with a thin-plate spline, so that its landmarks move to given places.

SciPy has such a spline, but would add a quarter to the size of the light package.
"""

import cv2
import numpy as np

from cjl_mm.imaging.affine import Size

_STEP = 8  # the spline is smooth, so it is solved on a coarse grid and interpolated


def distances_between(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the (N, K) distances from (N, 2) ``points`` to (K, 2) ``others``."""
    dx, dy = points[:, :1] - others[:, 0], points[:, 1:] - others[:, 1]
    return np.sqrt(dx * dx + dy * dy)  # several times as fast as np.hypot


class ThinPlateSpline:
    """The smoothest map of the plane that takes (K, 2) ``source`` points to ``target``.

    With ``smoothing``, it may miss them a little in order to bend less.
    """

    def __init__(self, source: np.ndarray, target: np.ndarray, smoothing: float = 0) -> None:
        self._source = source
        terms = self._terms(source) + smoothing * np.eye(len(source), len(source) + 3)
        # The bending must hold no affine part.
        constraints = np.pad(terms[:, -3:].T, ((0, 0), (0, 3)))
        self._weights = np.linalg.solve(
            np.vstack([terms, constraints]), np.pad(target, ((0, 3), (0, 0)))
        )

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Map (N, 2) points."""
        return self._terms(points) @ self._weights

    def _terms(self, points: np.ndarray) -> np.ndarray:
        radii = distances_between(points, self._source)
        bending = radii**2 * np.log(radii.clip(min=1e-12))
        return np.column_stack([bending, np.ones(len(points)), points - self._source.mean(axis=0)])


def morph(
    image: np.ndarray, source: np.ndarray, target: np.ndarray, size: Size, fill: float = 0
) -> np.ndarray:
    """Warp an image by the thin-plate spline that takes (K, 2) ``source`` points to ``target``."""
    columns, rows = (np.arange(side) / _STEP for side in size)
    nodes = np.indices((int(rows[-1]) + 2, int(columns[-1]) + 2))[::-1].transpose(1, 2, 0) * _STEP
    coarse = ThinPlateSpline(target, source)(nodes.reshape(-1, 2)).reshape(nodes.shape)
    x, y = np.meshgrid(columns.astype(np.float32), rows.astype(np.float32))
    lookup = cv2.remap(coarse.astype(np.float32), x, y, cv2.INTER_LINEAR)
    return cv2.remap(image, lookup[..., 0], lookup[..., 1], cv2.INTER_LINEAR, borderValue=(fill,))
