"""Describe any point of a film by the features of a frozen ResNet."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cjl_mm.imaging import (
    Size,
    halved_toward,
    resample,
    shrink,
    size_of,
    standardise,
    transform_points,
    with_square_pixels,
)
from cjl_mm.inference.runtime import open_session
from cjl_mm.io import Film
from cjl_mm.resources import FEATURES_NETWORK

_LONGEST_SIDE = 512  # pixels; a film is halved while it stays well above this
_GRID = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])
_CROSS = _GRID[np.abs(_GRID).sum(axis=1) < 2]
_WIDE_CROSS = 1.5 * _CROSS
# The coarse maps count for less than the others, so that distant anatomy does not pull at a point.
_COARSE_WEIGHT, _CONTEXT_WEIGHT = np.float32(0.4), np.float32(0.7)


@dataclass(frozen=True)
class PreparedFilm:
    """A film that is prepared for learning: with square pixels, and reduced if it is large.

    Args:
        matrix: The transform from the original film to these pixels.
        anchors: The (A, 2) landmarks that a model's networks find on it. A may be 0.
    """

    pixels: np.ndarray
    matrix: np.ndarray
    anchors: np.ndarray

    @classmethod
    def of(cls, film: Film, anchors: np.ndarray | None = None) -> "PreparedFilm":
        """Prepare a film. ``anchors`` are in the pixels of the original."""
        square, to_square = with_square_pixels(film.pixels, film.pixel_shape)
        small, to_small = halved_toward(square, _LONGEST_SIDE / max(square.shape))
        matrix = to_small @ to_square
        anchors = np.empty((0, 2)) if anchors is None else anchors
        return cls(small, matrix, transform_points(matrix, anchors))

    @property
    def size(self) -> Size:
        """Its width and height."""
        return size_of(self.pixels)


@dataclass(frozen=True)
class Features:
    """The (h, w, C) feature maps of a view, at strides of 4, 8 and 16 pixels."""

    fine: np.ndarray
    middle: np.ndarray
    coarse: np.ndarray

    def describe(self, points: np.ndarray) -> np.ndarray:
        """Return an (N, D) descriptor of the surroundings of each of (N, 2) points."""
        return np.hstack(
            [
                _around(self.fine, points / 4, _GRID),
                _around(self.middle, points / 8, _CROSS),
                _around(self.coarse, points / 16, _CROSS) * _COARSE_WEIGHT,
            ]
        )


class FeatureNetwork:
    """The first two stages of a frozen ResNet-18, by default the one in the package."""

    def __init__(self, path: Path = FEATURES_NETWORK) -> None:
        self._session = open_session(path)

    def features(self, picture: PreparedFilm, matrix: np.ndarray, size: Size) -> Features:
        """Return the feature maps of the view that a transform gives."""
        fine, middle = self._stages(view := _view(picture, matrix, size))
        # The second stage sees twice as far in a view of half the size, at a quarter of the cost.
        _, coarse = self._stages(cv2.pyrDown(view))
        return Features(fine, middle, coarse)

    def context(
        self, picture: PreparedFilm, matrix: np.ndarray, size: Size, points: np.ndarray
    ) -> np.ndarray:
        """Describe (N, 2) points of a view so broadly that look-alike landmarks are told apart."""
        view = _view(picture, matrix, size)
        parts = [_around(self._stages(view)[1], points / 8, _WIDE_CROSS)]
        for stride in (16, 32):
            view = cv2.pyrDown(view)
            parts.append(_sampled(self._stages(view)[1], points / stride) * _CONTEXT_WEIGHT)
        return np.hstack(parts)

    def _stages(self, view: np.ndarray) -> list[np.ndarray]:
        """Return both stages' (h, w, C) maps, each scaled so that its cells' RMS norm is 1."""
        maps = (batch[0] for batch in self._session.run(None, {"input": view[None, None]}))
        return [it / np.sqrt(np.vdot(it, it) / it[..., 0].size + np.float32(1e-12)) for it in maps]


def _view(picture: PreparedFilm, matrix: np.ndarray, size: Size) -> np.ndarray:
    small, to_small = shrink(picture.pixels, np.linalg.norm(matrix[:2, 0]))
    # A plain fill would draw an edge where the film ends, and a landmark near it would follow that.
    return standardise(resample(small, matrix @ np.linalg.inv(to_small), size, fill=None))


def _around(cells: np.ndarray, points: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """Join a map's features at some offsets from each point. Both are measured in cells."""
    samples = _sampled(cells, (points[:, None] + pattern).reshape(-1, 2))
    return samples.reshape(len(points), -1) / np.float32(len(pattern) ** 0.5)


def _sampled(cells: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Interpolate an (h, w, C) map at (N, 2) points. Points outside it get its edge."""
    height, width, channels = cells.shape
    points = points.clip(0, (width - 1.001, height - 1.001))
    (x, y), (right, down) = points.astype(int).T, (points % 1).astype(np.float32).T
    corners = (y * width + x)[:, None] + (0, 1, width, width + 1)
    shares = [(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down]
    return (np.stack(shares, axis=1)[:, None] @ cells.reshape(-1, channels)[corners])[:, 0]
