"""Resize, warp and standardise images, in the same way for training and for inference."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from cjl_mm.imaging.affine import Size, centre_of, size_of, view_matrix

_HALVE_BELOW = 1 / 3  # at a larger zoom, a second filter would blur the result
_TO_HALF = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])


def shrink(image: np.ndarray, zoom: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Area-filter an image down by ``zoom``, never up. Return it and the exact transform."""
    return _resize(image, np.minimum(zoom, 1), cv2.INTER_AREA)


def halved_toward(image: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """Halve an image while it stays well above ``zoom``. Return it and the exact transform.

    OpenCV halves some thirty times as fast as it shrinks by an odd factor, so this saves ``shrink``
    most of its time. The result differs a little from that of one filter.
    """
    matrix = np.eye(3)
    while zoom < _HALVE_BELOW * matrix[0, 0] and min(size_of(image)) > 1:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        matrix = _TO_HALF @ matrix
    return image, matrix


def with_square_pixels(
    image: np.ndarray, spacing: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Stretch an image along its coarser axis, at most fourfold. Return it and the transform."""
    sides = np.array(spacing or (1, 1))
    return _resize(image, (sides / sides.min()).clip(1, 4), cv2.INTER_LINEAR)


def _resize(image: np.ndarray, zoom: np.ndarray, method: int) -> tuple[np.ndarray, np.ndarray]:
    before = size_of(image)
    width, height = np.maximum(np.round(zoom * np.array(before)), 1).astype(int).tolist()
    after = width, height
    if after != before:
        image = cv2.resize(image, after, interpolation=method)
    return image, view_matrix(centre_of(before), np.divide(after, before), after)


def resample(image: np.ndarray, matrix: np.ndarray, size: Size, fill: float | None) -> np.ndarray:
    """Apply a transform that shrinks little or not at all, and return float32.

    Beyond the image lies ``fill``, or if that is None the nearest pixel of its edge.
    """
    pixels = np.asarray(image, np.float32)
    if fill is None:
        return cv2.warpAffine(pixels, matrix[:2], size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.warpAffine(pixels, matrix[:2], size, flags=cv2.INTER_LINEAR, borderValue=(fill,))


def warp(image: np.ndarray, matrix: np.ndarray, size: Size) -> np.ndarray:
    """Apply any transform without aliasing, pad with the darkest grey, and return float32."""
    small, to_small = shrink(image, np.linalg.norm(matrix[:2, :2], axis=0))
    return resample(small, matrix @ np.linalg.inv(to_small), size, float(small.min()))


def standardise(images: np.ndarray) -> np.ndarray:
    """Give each image of (..., H, W) mean 0 and deviation 1, so that exposure does not matter."""
    centred = images - images.mean(axis=(-2, -1), keepdims=True)
    return centred / np.maximum(centred.std(axis=(-2, -1), keepdims=True), 1e-3)
