"""Move curves sideways onto the edges that look as expected. Lengths are in the image's pixels."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cjl_mm.anatomy._bundle import Bundle
from cjl_mm.anatomy._viterbi import cheapest_paths

PROFILE_REACH = 12  # to either side of a curve
PROFILE_SIZE = 2 * PROFILE_REACH + 1

_BACKGROUND_SIGMA = 6  # slower changes across the curve are exposure, not anatomy
_NOISE = 0.5  # grey levels; a fainter edge matches less well
# Of a sideways step between neighbours. One of over 6 pixels would cost more than an edge repays.
_STEP_COSTS = 0.05 * np.arange(-6, 7, dtype=np.float32) ** 2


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
