"""Make a first guess at landmarks without a model, by regressing a heatmap for each of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cjl_mm.imaging import (
    Size,
    centre_of,
    distances_between,
    fit_similarity,
    rms_radius,
    transform_points,
    view_matrix,
)
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.shapes import LEAST_FOR_A_POSE, bending

_SIDE = 160  # the view of a whole film has as many pixels as a square of this side
_STEP = _SIGMA = 6  # pixels: the heatmaps' stride, and the SD of a landmark's Gaussian
_PENALTY = 0.05  # times the mean of the diagonal of XᵀX
_STRAY = 0.15  # RMS radii from the mean shape, beyond which a peak is taken for an outlier
_TRIALS = 100


class FeatureGrid(NamedTuple):
    """The (N, D + 1) features at a grid of (N, 2) places on a film, and the view's zoom."""

    places: np.ndarray
    context: np.ndarray
    zoom: float


def feature_grid(
    network: FeatureNetwork, picture: PreparedFilm, change: np.ndarray | None = None
) -> FeatureGrid:
    """Describe a whole film on a grid. ``change`` may turn, zoom and shift it, to augment it."""
    zoom = _SIDE / np.sqrt(np.prod(picture.size))
    size = view_size(np.multiply(picture.size, zoom))
    matrix = view_matrix(centre_of(picture.size), zoom, size)
    if change is not None:
        matrix = about_the_middle(change, size) @ matrix
    cells = np.mgrid[: size[0] : _STEP, : size[1] : _STEP].reshape(2, -1).T
    context = network.context(picture, matrix, size, cells)
    with_bias = np.pad(context, ((0, 0), (0, 1)), constant_values=1)
    return FeatureGrid(transform_points(np.linalg.inv(matrix), cells), with_bias, zoom)


def view_size(sides: np.ndarray) -> Size:
    """Round a view's sides, so that even its smallest map has cells to interpolate between."""
    width, height = (np.round(sides / 16).clip(4) * 16).astype(int).tolist()
    return width, height


def about_the_middle(change: np.ndarray, size: Size) -> np.ndarray:
    """Move a transform's fixed point from the origin to the middle of a view."""
    to_middle = view_matrix((0, 0), 1, size)
    return to_middle @ change @ np.linalg.inv(to_middle)


def fit_heatmaps(
    grids: Sequence[FeatureGrid], labels: Sequence[np.ndarray], folds: np.ndarray
) -> np.ndarray:
    """Return (1 + folds, D + 1, K) weights: from all the films, and then without each fold."""
    grams, moments = [], []
    for (places, context, zoom), points in zip(grids, labels, strict=True):
        heat = np.exp(-((distances_between(places, points) * zoom / _SIGMA) ** 2) / 2)
        grams.append(context.T @ context)
        moments.append(context.T @ np.nan_to_num(heat).astype(np.float32))
    is_labelled = np.isfinite(labels).all(axis=2)
    all_weights = np.zeros((folds.max() + 2, *moments[0].shape), np.float32)
    for weights, held in zip(all_weights, [None, *range(folds.max() + 1)], strict=True):
        # Landmarks that are labelled on the same films share one regression.
        usable = is_labelled & (folds != held)[:, None]
        for films in np.unique(usable, axis=1).T:
            if films.any():
                own, (used,) = (films == usable.T).all(axis=1), np.nonzero(films)
                gram, moment = (sum(it[at] for at in used) for it in (grams, moments))
                ridge = _PENALTY * np.diag(gram)[:-1].mean() * np.eye(len(weights))
                weights[:, own] = np.linalg.solve(gram + ridge, np.asarray(moment)[:, own])
    return all_weights


def guess_by_heatmaps(grid: FeatureGrid, weights: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Return the (K, 2) peaks of the heatmaps, with outliers corrected by the mean shape."""
    heat = (grid.context @ weights).clip(0) + 1e-6
    peaks = _peaks(grid, heat)
    if len(shape) < LEAST_FOR_A_POSE:
        return peaks
    guess = _likeliest_pose(shape, peaks)
    for _ in range(3):
        reach = max(_STRAY * rms_radius(guess), _SIGMA / grid.zoom)
        near = heat / (1 + (distances_between(grid.places, guess) / reach) ** 2)
        peaks = _peaks(grid, near)
        laid = transform_points(fit_similarity(shape, guess), shape)
        strayness = np.linalg.norm(peaks - guess, axis=1) / reach
        guess = laid + bending(laid, peaks, laid, 0.2 + strayness**2)
    return guess


def _peaks(grid: FeatureGrid, heat: np.ndarray) -> np.ndarray:
    """Return the centre of mass around each of (N, K) heatmaps' highest cell."""
    tops = grid.places[heat.argmax(axis=0)]
    weights = heat**2 * (distances_between(grid.places, tops) * grid.zoom < 2.1 * _STEP)
    return weights.T @ grid.places / weights.sum(axis=0)[:, None]


def _likeliest_pose(shape: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Fit a shape to the peaks by RANSAC, trying a similarity on random triples of them."""
    orders = np.random.default_rng(0).random((_TRIALS, len(shape))).argsort(axis=1)
    triples = orders[:, :LEAST_FOR_A_POSE]
    # With points as complex numbers, a similarity is a factor and a shift: all are fitted at once.
    source, target = shape @ (1, 1j), peaks @ (1, 1j)
    centred = source - source[triples].mean(axis=1, keepdims=True)
    chosen = np.take_along_axis(centred, triples, axis=1)
    factors = (chosen.conj() * target[triples]).sum(axis=1) / (abs(chosen) ** 2 + 1e-9).sum(axis=1)
    trials = factors[:, None] * centred + target[triples].mean(axis=1, keepdims=True)
    misses = abs(trials - target) / (_STRAY * rms_radius(peaks))
    best = trials[np.log1p(misses**2).sum(axis=1).argmin()]
    return np.column_stack([best.real, best.imag])
