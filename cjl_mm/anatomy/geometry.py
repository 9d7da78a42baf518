"""The one piece of geometry that training and inference share.

Points are (x, y), with (0, 0) the centre of the top-left pixel. Sizes are (width, height).
A transform is a 3×3 affine matrix, so transforms compose with ``@``.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

Size = tuple[int, int]

_PLAIN_GREY_RANGE = 3  # of 255; allows for JPEG noise


def size_of(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]


def centre_of(size: ArrayLike) -> np.ndarray:
    return (np.asarray(size, float) - 1) / 2


def transform_points(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    return np.asarray(points) @ matrix[:2, :2].T + matrix[:2, 2]


def view_matrix(centre: ArrayLike, zoom: ArrayLike, size: Size, degrees: float = 0) -> np.ndarray:
    """Zoom (by one factor or one an axis) and turn about ``centre``, the middle of the view."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.eye(3)
    matrix[:2, :2] = np.array([[cos, -sin], [sin, cos]]) * np.asarray(zoom)
    matrix[:2, 2] = centre_of(size) - matrix[:2, :2] @ np.asarray(centre)
    return matrix


def fit_matrix(film_size: Size, size: Size) -> np.ndarray:
    """Show a whole film in a view: centred, padded and never stretched."""
    return view_matrix(centre_of(film_size), np.divide(size, film_size).min(), size)


def frame_matrix(film: np.ndarray, size: Size) -> np.ndarray:
    """Like :func:`fit_matrix`, but a plain border around the film is left out of the view."""
    step = max(min(film.shape) // 256, 1)
    start, end = np.zeros(2), np.array(size_of(film), float)
    for axis, lines in enumerate((film[::step].T, film[:, ::step])):
        (varied,) = np.nonzero(np.ptp(lines, axis=1) > _PLAIN_GREY_RANGE)
        if len(varied):
            # Faint soft tissue can pass for plain background, so some of the border stays.
            margin = 0.03 * (varied[-1] - varied[0])
            start[axis] = max(varied[0] - margin, 0)
            end[axis] = min(varied[-1] + 1 + margin, end[axis])
    return view_matrix((start + end - 1) / 2, np.divide(size, end - start).min(), size)


def shrink(image: np.ndarray, zoom: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Area-filter an image down by ``zoom``, never up. Returns it and the exact transform."""
    return _resize(image, np.minimum(zoom, 1), cv2.INTER_AREA)


def with_square_pixels(
    image: np.ndarray, spacing: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Stretch an image along its coarser axis, at most fourfold. Returns it and the transform."""
    sides = np.array(spacing or (1, 1))
    return _resize(image, (sides / sides.min()).clip(1, 4), cv2.INTER_LINEAR)


def _resize(image: np.ndarray, zoom: np.ndarray, method: int) -> tuple[np.ndarray, np.ndarray]:
    before = size_of(image)
    width, height = np.maximum(np.round(zoom * np.array(before)), 1).astype(int).tolist()
    after = width, height
    if after != before:
        image = cv2.resize(image, after, interpolation=method)
    return image, view_matrix(centre_of(before), np.divide(after, before), after)


def resample(image: np.ndarray, matrix: np.ndarray, size: Size, fill: float) -> np.ndarray:
    """Apply a transform that shrinks little or not at all. Returns float32."""
    pixels = np.asarray(image, np.float32)
    return cv2.warpAffine(pixels, matrix[:2], size, flags=cv2.INTER_LINEAR, borderValue=(fill,))


def warp(image: np.ndarray, matrix: np.ndarray, size: Size) -> np.ndarray:
    """Apply any transform without aliasing, and pad with the darkest grey. Returns float32."""
    small, to_small = shrink(image, np.linalg.norm(matrix[:2, :2], axis=0))
    return resample(small, matrix @ np.linalg.inv(to_small), size, float(small.min()))


def standardise(images: np.ndarray) -> np.ndarray:
    """Give each image of (..., H, W) mean 0 and deviation 1, so that exposure does not matter."""
    centred = images - images.mean(axis=(-2, -1), keepdims=True)
    return centred / np.maximum(centred.std(axis=(-2, -1), keepdims=True), 1e-3)


def rms_radius(points: np.ndarray) -> float:
    """The size of a shape: its points' RMS distance from their centroid. NaN rows are skipped.

    It is at least one pixel, so that it can divide even where all points coincide.
    """
    return max(float(np.sqrt(np.nanvar(points, axis=0).sum())), 1)


def fit_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The shift, turn and zoom that bring (N, 2) points closest to their targets."""
    design = np.stack([source @ [1, 1j], np.ones(len(source))], axis=1)
    turn, shift = np.linalg.lstsq(design, target @ [1, 1j], rcond=None)[0]
    return np.array(
        [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    )
