"""The affine transforms between a film and its views, and the sixteen orientations of a film."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

Size = tuple[int, int]

_PLAIN_GREY_RANGE = 3  # of 255; allows for JPEG noise


def size_of(image: np.ndarray) -> Size:
    """Return an image's (width, height)."""
    return image.shape[1], image.shape[0]


def centre_of(size: ArrayLike) -> np.ndarray:
    """Return the middle of an image of this (width, height)."""
    return (np.asarray(size, float) - 1) / 2


def transform_points(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Apply a transform to points of shape (..., 2)."""
    return np.asarray(points) @ matrix[:2, :2].T + matrix[:2, 2]


def rotation(degrees: float) -> np.ndarray:
    """Return the 2×2 matrix that turns +x toward +y, which is clockwise on an image."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def view_matrix(centre: ArrayLike, zoom: ArrayLike, size: Size, degrees: float = 0) -> np.ndarray:
    """Return the transform that zooms and turns about ``centre``, which becomes the view's middle.

    ``zoom`` is one factor, or one for each axis. (N, 2) centres give (N, 3, 3) transforms.
    """
    centre, linear = np.asarray(centre), rotation(degrees) * np.asarray(zoom)
    matrix = np.zeros((*centre.shape[:-1], 3, 3))
    matrix[..., :2, :2], matrix[..., 2, 2] = linear, 1
    matrix[..., :2, 2] = centre_of(size) - centre @ linear.T
    return matrix


def fit_matrix(film_size: Size, size: Size) -> np.ndarray:
    """Return the transform that shows a whole film in a view: centred, padded and unstretched."""
    return view_matrix(centre_of(film_size), np.divide(size, film_size).min(), size)


def frame_matrix(film: np.ndarray, size: Size) -> np.ndarray:
    """Return a transform like that of ``fit_matrix``, but without a plain border of the film."""
    step = max(min(film.shape) // 256, 1)
    start, end = np.zeros(2), np.array(size_of(film), float)
    for axis, lines in enumerate((film[::step].T, film[:, ::step].copy())):
        (varied,) = np.nonzero(np.ptp(lines, axis=1) > _PLAIN_GREY_RANGE)
        if len(varied):
            # Faint soft tissue can pass for plain background, so some of the border stays.
            margin = 0.03 * (varied[-1] - varied[0])
            start[axis] = max(varied[0] - margin, 0)
            end[axis] = min(varied[-1] + 1 + margin, end[axis])
    return view_matrix((start + end - 1) / 2, np.divide(size, end - start).min(), size)


def rms_radius(points: np.ndarray) -> float:
    """Return a shape's size: its points' RMS distance from their centroid, skipping NaN rows.

    It is at least one pixel, so that it can divide even where all points coincide.
    """
    known = points[~np.isnan(points).any(axis=1)]
    return max(float(np.sqrt(known.var(axis=0).sum())), 1) if len(known) else 1


def fit_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the shift, turn and zoom that bring (N, 2) points closest to their targets."""
    (x, y), ones, zeros = source.T, np.ones(len(source)), np.zeros(len(source))
    # The unknowns are the zoom times the turn's cosine and sine, and the shift along x and y.
    design = np.concatenate([np.stack([x, -y, ones, zeros], 1), np.stack([y, x, zeros, ones], 1)])
    cos, sin, shift_x, shift_y = np.linalg.lstsq(design, target.T.ravel(), rcond=None)[0]
    return np.array([[cos, -sin, shift_x], [sin, cos, shift_y], [0, 0, 1]])


@dataclass(frozen=True)
class Orientation:
    """What makes a film upright: first mirror it, then turn it anticlockwise."""

    mirror: bool = False
    quarter_turns: int = 0
    invert: bool = False

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Return the upright copy of an 8-bit film."""
        turned = np.rot90(pixels[:, ::-1] if self.mirror else pixels, self.quarter_turns)
        return np.ascontiguousarray(~turned if self.invert else turned)

    def matrix(self, size: Size) -> np.ndarray:
        """Return the transform from a film of this size to the upright one."""
        after = size[::-1] if self.quarter_turns % 2 else size
        return view_matrix(
            centre_of(size), (-1 if self.mirror else 1, 1), after, -90 * self.quarter_turns
        )

    def describe(self) -> str:
        """Say how the film differs from an upright one, or return an empty text."""
        degrees = 180 if self.quarter_turns == 2 else 90
        words = ["mirrored"] * self.mirror + [f"turned by {degrees}°"] * bool(self.quarter_turns)
        return " and ".join(words + ["inverted (bone dark on light)"] * self.invert)


UPRIGHT = Orientation()
ORIENTATIONS = [
    Orientation(mirror, turns, invert)
    for turns, invert, mirror in product(range(4), (False, True), (False, True))
]
