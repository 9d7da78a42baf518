"""Several curves in one array, because a NumPy call on a short curve costs more than its work."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

_MARGIN = 8  # points; a Gaussian of up to a quarter of this ends within it


class Bundle:
    """How the rows of an array belong to curves of these lengths, which lie in it end to end.

    Attributes:
        lengths: Each curve's number of rows.
        curves: Each row's curve.
        places: Each row's position along its curve.
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths = np.array(lengths)
        self.curves = np.repeat(np.arange(len(lengths)), lengths)
        self.places = np.concatenate([np.arange(length) for length in lengths])
        rows = np.arange(len(self.curves))
        self._unpadded = rows + _MARGIN * (2 * self.curves + 1)
        self._padded = {
            "edge": np.concatenate([np.pad(it, _MARGIN, "edge") for it in self.split(rows)]),
            "reflect": np.concatenate([np.pad(it, _MARGIN, "reflect") for it in self.split(rows)]),
        }

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """Return each curve's rows."""
        return np.split(rows, self.lengths.cumsum()[:-1])

    def tangents(self, points: np.ndarray) -> np.ndarray:
        """Return what ``np.gradient`` gives along each curve of (N, 2) points."""
        before, after = (self._padded["edge"][self._unpadded + step] for step in (-1, 1))
        return (points[after] - points[before]) / (after - before)[:, None]

    def smoothed(
        self, rows: np.ndarray, sigma: float, ends: Literal["edge", "reflect"] = "edge"
    ) -> np.ndarray:
        """Blur (N, M) values along each curve, which goes on beyond its ``ends`` as in np.pad."""
        return cv2.GaussianBlur(rows[self._padded[ends]], (1, 0), 0, sigmaY=sigma)[self._unpadded]
