"""Move a curve sideways onto the edge that looks as expected. Lengths are in the image's pixels."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PROFILE_REACH = 12  # to either side of a curve
PROFILE_SIZE = 2 * PROFILE_REACH + 1

_BACKGROUND_SIGMA = 6  # slower changes across the curve are exposure, not anatomy
_NOISE = 0.5  # grey levels; a fainter edge matches less well
_STIFFNESS = 0.05  # the cost of a sideways step of one pixel between neighbours
_LONGEST_STEP = 6  # a longer one costs more than an edge repays


def profiles_across(image: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Return the image's (N, P) profiles across a curve, with no mean and a length of up to 1."""
    strip = _strip(image, curve, _normals(curve), PROFILE_REACH)
    return (strip - strip.mean(axis=1, keepdims=True)) / _window_lengths(strip)


def snap(
    image: np.ndarray,
    curves: Sequence[np.ndarray],
    expected: Sequence[np.ndarray],
    freedoms: Sequence[np.ndarray],
    reach: int,
) -> list[np.ndarray]:
    """Return the smooth curves nearby whose profiles correlate best with the expected ones.

    For each point of a curve, ``expected`` has a profile, and ``freedoms`` the standard deviation
    of its distance from the edge.
    """
    offsets = np.arange(-reach, reach + 1, dtype=np.float32)
    normals = [_normals(curve) for curve in curves]
    # All curves are solved at once. Padding a shorter one costs nothing, so it changes nothing.
    costs = np.zeros((max(map(len, curves)), len(curves), len(offsets)), np.float32)
    for index, curve in enumerate(curves):
        strip = _strip(image, curve, normals[index], reach + PROFILE_REACH)
        windows = sliding_window_view(strip, PROFILE_SIZE, axis=1)
        matches = np.einsum("nop,np->no", windows, expected[index]) / _window_lengths(strip)
        costs[: len(curve), index] = (offsets / freedoms[index][:, None]) ** 2 / 2 - matches
    paths = offsets[_cheapest_paths(costs)]
    return [
        curve + _smoothed(path[: len(curve), None], 1) * normal
        for curve, path, normal in zip(curves, paths.T, normals, strict=True)
    ]


def _normals(curve: np.ndarray) -> np.ndarray:
    """Return the (N, 2) unit normals of a curve, smoothed so that neighbours seldom cross."""
    dx, dy = _smoothed(np.gradient(curve, axis=0), 2).T
    return np.stack([dy, -dx], axis=1) / np.hypot(dx, dy).clip(1e-6)[:, None]


def _smoothed(rows: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(rows, (1, 0), 0, sigmaY=sigma, borderType=cv2.BORDER_REPLICATE)


def _strip(image: np.ndarray, curve: np.ndarray, normals: np.ndarray, reach: int) -> np.ndarray:
    """Return the band-passed image along each normal, as (N, 2 * reach + 1)."""
    margin = 2 * _BACKGROUND_SIGMA
    distances = np.arange(-reach - margin, reach + margin + 1)
    x, y = (curve.T[..., None] + normals.T[..., None] * distances).astype(np.float32)
    strip = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    strip = cv2.GaussianBlur(strip, (0, 0), 1)
    return (strip - cv2.GaussianBlur(strip, (0, 1), _BACKGROUND_SIGMA))[:, margin:-margin]


def _window_lengths(strip: np.ndarray) -> np.ndarray:
    """Return the Euclidean length about its mean of each whole profile in a strip, with noise."""
    mean, square = (cv2.blur(values, (PROFILE_SIZE, 1)) for values in (strip, strip * strip))
    variance = (square - mean * mean)[:, PROFILE_REACH:-PROFILE_REACH]
    return np.sqrt(PROFILE_SIZE * (variance + _NOISE**2))


def _cheapest_paths(costs: np.ndarray) -> np.ndarray:
    """Choose an offset for each point of each curve, by Viterbi's dynamic programming.

    ``costs`` is (points, curves, offsets), and the result is (points, curves).
    """
    # Solving from both ends at once is faster than retracing the path in a second loop.
    totals = _cheapest_totals(np.concatenate([costs, costs[::-1]], axis=1))
    from_start, from_end = np.split(totals, 2, axis=1)
    return (from_start + from_end[::-1] - costs).argmin(axis=2)


def _cheapest_totals(costs: np.ndarray) -> np.ndarray:
    """Return, for each entry of ``costs``, the cost of the cheapest path from the first point."""
    reach = _LONGEST_STEP
    step_costs = _STIFFNESS * np.arange(-reach, reach + 1, dtype=np.float32)[:, None] ** 2
    # NumPy is fastest on long rows, so the curves lie side by side, between walls of infinite cost.
    totals = np.pad(costs, ((0, 0), (0, 0), (reach, reach)), constant_values=np.inf)
    rows = totals.reshape(len(totals), -1)
    shifted = sliding_window_view(rows, rows.shape[1] - 2 * reach, axis=1)
    for before, row in zip(shifted[:-1], rows[1:, reach:-reach], strict=True):
        row += (before + step_costs).min(axis=0)
    return totals[..., reach:-reach]
