"""Cascaded regression: move a guess onto its landmark in stages, each finer than the last."""

from collections.abc import Sequence

import numpy as np

from cjl_mm.inference.learning.features import Features

_OFFSET_SDS = 7, 3.5, 1.75  # pixels: the SD of the offsets that each stage learns to undo
_STEPS = 2  # how often each stage is applied
_SAMPLES = 420  # training samples for each landmark and stage
_PENALTY = 40  # times the mean of the diagonal of XᵀX
_INTERCEPT_RELIEF = 1000  # an intercept is penalised this many times less than a weight


def fit_cascades(
    views: Sequence[Features],
    points: np.ndarray,
    folds: np.ndarray,
    fold_count: int,
    generator: np.random.Generator,
) -> np.ndarray:
    """Learn one landmark, which lies at (V, 2) points of some views.

    Returns (1 + fold_count, stages, D + 1, 2) weights: from all views, then without each fold.
    A view of the fold -1 is left out along with every fold.
    """
    each = _SAMPLES // len(views)
    stages = []
    for sd in _OFFSET_SDS:
        offsets = generator.normal(0, sd, (len(views), each, 2))
        starts = zip(views, points[:, None] + offsets, strict=True)
        described = np.vstack([view.describe(own) for view, own in starts])
        penalty = _PENALTY * len(described) * float(described.var(axis=0).mean()) + 1e-6
        moves = -offsets.reshape(-1, 2)
        stages.append(_ridge(described, moves, folds.repeat(each), fold_count, penalty))
    return np.stack(stages, axis=1)


def apply_cascades(view: Features, starts: np.ndarray, cascades: np.ndarray) -> np.ndarray:
    """Move (K, 2) points, each by its own (stages, D + 1, 2) weights."""
    points = starts
    for weights in cascades.swapaxes(0, 1):
        for _ in range(_STEPS):
            points = points + (view.describe(points)[:, None] @ weights[:, :-1])[:, 0]
            points += weights[:, -1]
    return points


def _ridge(
    rows: np.ndarray, targets: np.ndarray, folds: np.ndarray, fold_count: int, penalty: float
) -> np.ndarray:
    """Fit a ridge regression on all rows, and without each fold, from one inverse in dual form."""
    rows = rows - (mean := rows.mean(axis=0))
    gram = rows @ rows.T
    # Each solution gets its own intercept, as the mean of all rows would leak the held-out fold.
    intercept = _INTERCEPT_RELIEF * penalty
    inverse = np.linalg.inv(gram.astype(float) + intercept + penalty * np.eye(len(gram)))
    duals = [whole := inverse @ targets]
    for held in (np.isin(folds, (fold, -1)) for fold in range(fold_count)):
        duals.append(
            whole - inverse[:, held] @ np.linalg.solve(inverse[held][:, held], whole[held])
        )
    weights = rows.T @ np.hstack(duals).astype(np.float32)
    biases = (intercept * np.hstack(duals).sum(axis=0)).astype(np.float32) - mean @ weights
    return np.vstack([weights, biases]).reshape(-1, len(duals), 2).swapaxes(0, 1)
