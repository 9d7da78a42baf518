"""Learn landmarks from labelled films, and estimate their errors by cross-validation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cjl_mm.exceptions import DataError
from cjl_mm.imaging import COVERAGE, Size, rms_radius, transform_points, view_matrix
from cjl_mm.inference.learning.cascade import apply_cascades, fit_cascades
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.heatmaps import (
    about_the_middle,
    feature_grid,
    fit_heatmaps,
    guess_by_heatmaps,
    view_size,
)
from cjl_mm.inference.learning.locating import pose_by_points
from cjl_mm.inference.learning.shapes import LEAST_FOR_A_POSE, bending, mean_shape, pose_of
from cjl_mm.io.lesson import Regressors
from cjl_mm.scoring.calibration import mahalanobis

_MOST_FILMS = 60  # more cost memory and gain little; by then a network should be trained
_FILMS_FOR_ELLIPSES = 5
_FILMS_TO_CHOOSE = 3  # the fewest on which a landmark's step share is cross-validated
_MOST_FOLDS = 5
_SIDE = 288  # the cascade's view has as many pixels as a square of this side
_FILLED = 0.8  # the share of that view's width and height that the landmarks span
_LEAST_VIEWS, _LEAST_HEATMAP_VIEWS = 16, 6  # fewer films are augmented up to these counts
_DEGREES, _ZOOM, _SHIFT = 4, 0.06, 8  # the limits of that augmentation
_NEAR = 0.15  # RMS radii: a first guess with a larger mean error has missed the anatomy
_STEP_SHARES = np.array([1, 0.5, 0])  # how much of the cascade's move a landmark may take
_PRIOR_FILMS = 4  # in a landmark's ellipse, the pooled error counts as this many films


class Example(NamedTuple):
    """A prepared film and its (K, 2) labels in the original's pixels, NaN where missing.

    ``by_hand`` is false for each label that a person only accepted. It is learned from, but takes
    no part in cross-validation: it was predicted from the other labels, and so gives them away.
    """

    picture: PreparedFilm
    labels: np.ndarray
    by_hand: np.ndarray | bool = True


class _Frame(NamedTuple):
    """The view in which landmarks are learned, and each example's transform to it."""

    size: Size
    anchors: np.ndarray
    poses: list[np.ndarray]


def choose_training_data(known: np.ndarray, has_anchors: bool) -> tuple[np.ndarray, np.ndarray]:
    """Choose the films and the landmarks to learn from, by an (N, K) mask of the labels."""
    least = 1 if has_anchors else min(known.any(axis=0).sum(), LEAST_FOR_A_POSE)
    known = known & (known.sum(axis=1, keepdims=True) >= least)
    worth = (known / known.sum(axis=0).clip(1)).sum(axis=1)  # a rare label counts for more
    films = np.sort(np.argsort(-worth, kind="stable")[: min(_MOST_FILMS, np.sum(worth > 0))])
    return films, np.flatnonzero(known[films].any(axis=0))


def learn(network: FeatureNetwork, examples: Sequence[Example]) -> tuple[Regressors, np.ndarray]:
    """Learn K landmarks from the films that ``choose_training_data`` has chosen.

    Also returns the (N, K, 2) cross-validated predictions. They are NaN unless the landmark was
    placed by hand both on that film and in another fold.
    """
    generator, pictures = np.random.default_rng(0), [it.picture for it in examples]
    labels = np.array([transform_points(it.picture.matrix, it.labels) for it in examples])
    frame, folds = _frame(pictures, labels), np.arange(len(examples)) % _MOST_FOLDS
    posed = np.array(list(map(transform_points, frame.poses, labels)))
    by_hand = np.array([np.isfinite(it.labels).all(axis=1) & it.by_hand for it in examples])
    if len(frame.anchors):
        heatmap_weights = np.empty(0)
        shape, guesses = _guesses_by_anchors(pictures, posed, by_hand, frame, folds)
    else:
        shape = np.nanmean(posed, axis=0)
        heatmap_weights, guessed = _guesses_by_heatmaps(
            network, pictures, labels, shape, folds, generator
        )
        frame = frame._replace(poses=_poses_as_found(pictures, labels, guessed, shape, frame))
        posed = np.array(list(map(transform_points, frame.poses, labels)))
        guesses = np.array(list(map(transform_points, frame.poses, guessed)))
    is_scored = by_hand & [by_hand[folds != fold].any(axis=0) for fold in folds]
    cascades, refined = _cascades(
        network, pictures, labels, by_hand, frame, guesses, folds, generator
    )
    errors = np.where(is_scored[..., None], guesses - posed, np.nan)
    step_shares = _step_shares(errors, refined - guesses, 0.5 if len(frame.anchors) else 1)
    errors += step_shares[:, None] * (refined - guesses)
    held_out = [
        transform_points(np.linalg.inv(pose @ picture.matrix), points)
        for pose, picture, points in zip(frame.poses, pictures, posed + errors, strict=True)
    ]
    size, regions = np.array(frame.size), _regions(errors)
    learned = Regressors(
        size, frame.anchors, shape, heatmap_weights, cascades, step_shares, regions
    )
    return learned, np.array(held_out)


def _frame(pictures: Sequence[PreparedFilm], labels: np.ndarray) -> _Frame:
    if len(pictures[0].anchors):
        usual = mean_shape([it.anchors for it in pictures], may_mirror=True)
        poses = [pose_of(it.anchors, usual, may_mirror=True) for it in pictures]
        learned = np.nanmedian(list(map(transform_points, poses, labels)), axis=0)
        size, to_view = _view_of(np.vstack([usual, learned]))
        return _Frame(size, transform_points(to_view, usual), [to_view @ it for it in poses])
    if labels.shape[1] < LEAST_FOR_A_POSE:
        sides = np.median([it.size for it in pictures], axis=0)
        size, shape = view_size(sides * _SIDE / np.sqrt(sides.prod())), labels[0]
    elif np.isnan(usual := mean_shape(list(labels), may_mirror=False)).any():
        raise DataError("the films share too few landmarks; label all of them on one film")
    else:
        size, to_view = _view_of(usual)
        shape = transform_points(to_view, usual)
    poses = [pose_by_points(*it, shape, size) for it in zip(pictures, labels, strict=True)]
    return _Frame(size, np.empty((0, 2)), poses)


def _view_of(points: np.ndarray) -> tuple[Size, np.ndarray]:
    """Return the size of the view that (N, 2) points nearly fill, and the transform to it."""
    sides = np.ptp(points, axis=0)
    sides = sides.clip(max(sides.max() / 3, 1)) / _FILLED
    zoom = _SIDE / np.sqrt(sides.prod())
    size = view_size(sides * zoom)
    return size, view_matrix((points.min(axis=0) + points.max(axis=0)) / 2, zoom, size)


def _guesses_by_anchors(
    pictures: Sequence[PreparedFilm],
    posed: np.ndarray,
    by_hand: np.ndarray,
    frame: _Frame,
    folds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the landmarks' typical places, and each film's cross-validated first guess."""
    anchors = map(transform_points, frame.poses, (it.anchors for it in pictures))
    rough = np.nanmedian(posed, axis=0)
    bends = np.array([bending(frame.anchors, own, rough) for own in anchors])
    places = posed - bends
    shape = _typical(places)
    placed = np.where(by_hand[..., None], places, np.nan)
    others = np.array([_typical(placed[folds != fold]) for fold in folds])
    return shape, np.where(np.isnan(others), shape, others) + bends


def _typical(places: np.ndarray) -> np.ndarray:
    """Return the geometric medians of (N, K, 2) places, which a misplaced label hardly moves."""
    known, places = np.isfinite(places).all(axis=2, keepdims=True), np.nan_to_num(places)
    weights = known * 1.0
    for _ in range(10):
        centres = (weights * places).sum(axis=0) / weights.sum(axis=0).clip(1e-12)
        weights = known / np.hypot(np.linalg.norm(places - centres, axis=2, keepdims=True), 4)
    return np.where(known.any(axis=0), centres, np.nan)


def _guesses_by_heatmaps(
    network: FeatureNetwork,
    pictures: Sequence[PreparedFilm],
    labels: np.ndarray,
    shape: np.ndarray,
    folds: np.ndarray,
    generator: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the heatmaps' weights, and each film's cross-validated first guess."""
    films, changes = _views(len(pictures), _LEAST_HEATMAP_VIEWS, generator)
    grids = [feature_grid(network, pictures[at], it) for at, it in zip(films, changes, strict=True)]
    heatmap_weights, *others = fit_heatmaps(grids, list(labels[films]), folds[films])
    return heatmap_weights, np.array(
        [guess_by_heatmaps(grids[at], others[it], shape) for at, it in enumerate(folds)]
    )


def _poses_as_found(
    pictures: Sequence[PreparedFilm],
    labels: np.ndarray,
    guessed: np.ndarray,
    shape: np.ndarray,
    frame: _Frame,
) -> list[np.ndarray]:
    """Align each film by its first guess, as a new film will be, unless that guess has failed."""
    if len(pictures) == 1:  # a single film has no cross-validated guess
        return frame.poses
    misses = np.nanmean(np.linalg.norm(guessed - labels, axis=2), axis=1)
    return [
        pose_by_points(picture, guess, shape, frame.size)
        if miss < _NEAR * rms_radius(own)
        else pose
        for picture, own, guess, miss, pose in zip(
            pictures, labels, guessed, misses, frame.poses, strict=True
        )
    ]


def _cascades(
    network: FeatureNetwork,
    pictures: Sequence[PreparedFilm],
    labels: np.ndarray,
    by_hand: np.ndarray,
    frame: _Frame,
    guesses: np.ndarray,
    folds: np.ndarray,
    generator: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cascades, and each film's cross-validated points after them."""
    films, changes = _views(len(pictures), _LEAST_VIEWS, generator)
    views, points = [], []
    for film, change in zip(films, changes, strict=True):
        matrix = about_the_middle(change, frame.size) @ frame.poses[film]
        views.append(network.features(pictures[film], matrix, frame.size))
        points.append(transform_points(matrix, labels[film]))
    fitted = []
    for own, is_placed in zip(np.swapaxes(points, 0, 1), by_hand.T, strict=True):
        (used,) = np.nonzero(np.isfinite(own).all(axis=1))
        showing = [views[at] for at in used]
        own_folds = np.where(is_placed, folds, -1)[films[used]]
        fitted.append(fit_cascades(showing, own[used], own_folds, folds.max() + 1, generator))
    cascades, *others = np.swapaxes(fitted, 0, 1)
    refined = [
        apply_cascades(views[at], guesses[at], others[fold]) for at, fold in enumerate(folds)
    ]
    return np.ascontiguousarray(cascades), np.array(refined)


def _views(
    count: int, least: int, generator: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return each training view's film and augmentation. Each film's first view has none."""
    films, changes = np.arange(max(count, least)) % count, [np.eye(3)] * count
    for degrees, zoom, *shift in generator.uniform(-1, 1, (len(films) - count, 4)):
        centre = np.multiply(shift, _SHIFT)
        changes.append(view_matrix(centre, 1 + _ZOOM * zoom, (1, 1), _DEGREES * degrees))
    return films, changes


def _step_shares(errors: np.ndarray, moves: np.ndarray, usual: float) -> np.ndarray:
    """Choose how much of the cascade's move each landmark takes, given (N, K, 2) errors."""
    remaining = np.linalg.norm(errors + _STEP_SHARES[:, None, None, None] * moves, axis=3)
    best = _STEP_SHARES[np.nansum(remaining, axis=1).argmin(axis=0)]
    return np.where(np.isfinite(remaining[0]).sum(axis=0) >= _FILMS_TO_CHOOSE, best, usual)


def _regions(errors: np.ndarray) -> np.ndarray:
    """Return the matrices of 90 % ellipses, from (N, K, 2) errors on films that were left out."""
    known = np.isfinite(errors).all(axis=2)
    enough = known.sum(axis=0) >= _FILMS_FOR_ELLIPSES
    if not enough.any():
        return np.full((len(enough), 2, 2), np.nan)
    squares = np.nan_to_num(errors[..., None] * errors[..., None, :])
    typical = np.median(np.square(errors[known]).sum(axis=1)) / 2 + 1e-6
    sums = squares.sum(axis=0) + _PRIOR_FILMS * typical * np.eye(2)
    counts = known.sum(axis=0)[:, None, None] + _PRIOR_FILMS
    # Each error is judged by an ellipse that it had no part in.
    distances = mahalanobis(errors, (sums - squares) / (counts - 1))[known & enough]
    scale = np.quantile(distances, COVERAGE, method="higher")
    return np.where(enough[:, None, None], sums / counts * scale**2, np.nan)
