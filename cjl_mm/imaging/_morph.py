"""Bend an image so that its landmarks move to given places."""

import cv2
import numpy as np

from cjl_mm.imaging._affine import Size
from cjl_mm.imaging._spline import ThinPlateSpline

_STEP = 8  # the spline is smooth, so it is solved on a coarse grid and interpolated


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
