"""95 % intervals by resampling films, whose landmarks' errors are not independent."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.scoring._errors import SDR_LIMITS_MM, summarise
from cjl_mm.scoring._scores import Comparison, film_errors

FIGURES = ("MRE", *(f"SDR@{mm:g}" for mm in SDR_LIMITS_MM))
_RESAMPLES = 2000


class Interval(NamedTuple):
    """A figure, and the limits of its 95 % interval."""

    value: float
    low: float = math.nan
    high: float = math.nan


def film_figures(
    films: Sequence[Comparison], schema: Schema, normalised: bool
) -> dict[str, np.ndarray]:
    """Return each image's ``FIGURES``, averaged over the runs that tested it."""
    repeats = defaultdict(list)
    for film, errors in zip(films, film_errors(films, schema, normalised), strict=True):
        if figures := summarise(errors):
            repeats[film.image].append([figures[name] for name in FIGURES])
    return {image: np.mean(runs, axis=0) for image, runs in repeats.items()}


def mean_of(films: Sequence[np.ndarray]) -> list[Interval]:
    """Return the mean over the films of each of their figures, with its interval."""
    return _intervals(np.mean(films, axis=0), _resampled_means(films, seed=0))


def unpaired_difference(
    first: Sequence[np.ndarray], second: Sequence[np.ndarray]
) -> list[Interval]:
    """Return the means of one set of films less those of another, with their intervals."""
    resampled = _resampled_means(first, seed=0) - _resampled_means(second, seed=1)
    return _intervals(np.mean(first, axis=0) - np.mean(second, axis=0), resampled)


def _resampled_means(films: Sequence[np.ndarray], seed: int) -> np.ndarray:
    drawn = np.random.default_rng(seed).integers(len(films), size=(_RESAMPLES, len(films)))
    return np.take(films, drawn.T, axis=0).mean(axis=0)


def _intervals(values: np.ndarray, resampled: np.ndarray) -> list[Interval]:
    # No interpolation, which would turn a diverged model's infinite errors into NaN.
    limits = np.percentile(resampled, [2.5, 97.5], axis=0, method="nearest")
    return [Interval(*row) for row in np.stack([values, *limits], axis=1).tolist()]
