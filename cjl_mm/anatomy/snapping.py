"""Move curves sideways onto the edges that look as expected, by Viterbi's algorithm.

Lengths are in the image's pixels. Curves share one array, as each NumPy call has a fixed cost.
"""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_MARGIN = 8  # points; a Gaussian of up to a quarter of this ends within it

PROFILE_REACH = 12  # to either side of a curve
PROFILE_SIZE = 2 * PROFILE_REACH + 1

_BACKGROUND_SIGMA = 6  # slower changes across the curve are exposure, not anatomy
_NOISE = 0.5  # grey levels; a fainter edge matches less well
# The cost of a sideways step between neighbouring points. No edge is worth one of over 6 pixels.
_STEP_COSTS = 0.05 * np.arange(-6, 7, dtype=np.float32) ** 2


class Bundle:
    """The layout of several curves that are stored end to end in the rows of one array.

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


def profiles_across(image: np.ndarray, bundle: Bundle, points: np.ndarray) -> np.ndarray:
    """Return the image's (N, P) profiles across curves, with no mean and a length of up to 1."""
    strip = _strip(image, bundle, points, _normals(bundle, points), PROFILE_REACH)
    return (strip - strip.mean(axis=1, keepdims=True)) / _window_lengths(strip)


def snap(
    image: np.ndarray,
    bundle: Bundle,
    points: np.ndarray,
    expected: np.ndarray,
    freedoms: np.ndarray,
    reach: int,
) -> np.ndarray:
    """Return the smooth curves nearby whose profiles correlate best with the expected ones.

    For each of the curves' (N, 2) points, ``expected`` has a profile, and ``freedoms`` the standard
    deviation of its distance from the edge.
    """
    offsets = np.arange(-reach, reach + 1, dtype=np.float32)
    normals = _normals(bundle, points)
    strip = _strip(image, bundle, points, normals, reach + PROFILE_REACH)
    windows = sliding_window_view(strip, PROFILE_SIZE, axis=1)
    matches = np.einsum("nop,np->no", windows, expected) / _window_lengths(strip)
    costs = (offsets / freedoms[:, None]) ** 2 / 2 - matches
    moves = offsets[cheapest_paths(bundle, costs, _STEP_COSTS)]
    return points + bundle.smoothed(moves[:, None], 1) * normals


def _normals(bundle: Bundle, points: np.ndarray) -> np.ndarray:
    """Return the (N, 2) unit normals of curves, smoothed so that neighbours seldom cross."""
    dx, dy = bundle.smoothed(bundle.tangents(points), 2).T
    return np.stack([dy, -dx], axis=1) / np.hypot(dx, dy).clip(1e-6)[:, None]


def _strip(
    image: np.ndarray, bundle: Bundle, points: np.ndarray, normals: np.ndarray, reach: int
) -> np.ndarray:
    """Return the band-passed image along each normal, as (N, 2 * reach + 1)."""
    margin = 2 * _BACKGROUND_SIGMA
    distances = np.arange(-reach - margin, reach + margin + 1)
    x, y = ((points[:, [i]] + normals[:, [i]] * distances).astype(np.float32) for i in (0, 1))
    strip = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    strip = cv2.GaussianBlur(bundle.smoothed(strip, 1, "reflect"), (0, 1), 1)
    return (strip - cv2.GaussianBlur(strip, (0, 1), _BACKGROUND_SIGMA))[:, margin:-margin]


def _window_lengths(strip: np.ndarray) -> np.ndarray:
    """Return the Euclidean length about its mean of each whole profile in a strip, with noise."""
    mean, square = (cv2.blur(values, (PROFILE_SIZE, 1)) for values in (strip, strip * strip))
    variance = (square - mean * mean)[:, PROFILE_REACH:-PROFILE_REACH]
    return np.sqrt(PROFILE_SIZE * (variance + _NOISE**2))


def cheapest_paths(bundle: Bundle, costs: np.ndarray, step_costs: np.ndarray) -> np.ndarray:
    """Choose a column in each row of (N, M) ``costs``, for the least total along each curve.

    ``step_costs`` is symmetric. Its middle entry is the cost of keeping the column from one row to
    the next, and a step beyond its ends is not allowed.
    """
    reach, lengths = len(step_costs) // 2, bundle.lengths
    # Each curve has a lane from either end, which saves a second loop to retrace its path.
    # The longest come first, so that the lanes which go on are always the first of a row.
    lanes = 2 * np.argsort(np.argsort(-lengths))[bundle.curves]
    columns = slice(reach, reach + costs.shape[1])
    forward = bundle.places, lanes, columns
    backward = lengths[bundle.curves] - 1 - bundle.places, lanes + 1, columns
    # The infinite columns beside a lane keep its paths out of the next.
    totals = np.full((lengths.max(), 2 * len(lengths), columns.stop + reach), np.inf, np.float32)
    totals[forward] = totals[backward] = costs

    rows = totals.reshape(len(totals), -1)
    shifted = sliding_window_view(rows, rows.shape[1] - 2 * reach, axis=1)
    widths = 2 * totals.shape[2] * np.bincount(bundle.places) - 2 * reach
    step_costs = step_costs[:, None]
    for place, width in enumerate(widths[1:].tolist(), start=1):
        arrivals = shifted[place - 1, :, :width] + step_costs
        rows[place, reach : reach + width] += np.minimum.reduce(arrivals)
    return (totals[forward] + totals[backward] - costs).argmin(axis=1)
