"""Landmark errors and their summary: mean radial error (MRE) and success detection rate (SDR)."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cjl_mm.anatomy import Schema, catmull_rom

SDR_LIMITS_MM = (1, 2, 2.5, 3, 4)


def radial_errors(
    predicted: np.ndarray, reference: np.ndarray, spacing_mm: Sequence[float] | None
) -> np.ndarray:
    """Return one film's (K,) errors in millimetres, NaN where a label or the spacing is missing."""
    # A diverged model must score infinitely badly, not drop out like a missing label.
    predicted = np.where(np.isnan(predicted), np.inf, predicted)
    return np.linalg.norm((predicted - reference) * (spacing_mm or np.nan), axis=-1)


def along_and_across(predicted: np.ndarray, reference: np.ndarray, schema: Schema) -> np.ndarray:
    """Return the (K, 2) absolute errors along and across each landmark's directional contour.

    The contour runs through the reference points. A landmark that is on none gets NaN.
    """
    tangents = np.full((len(schema), 2), np.nan)
    for landmark, contour in schema.directional_contours.items():
        members = schema.indices(schema.contours[contour].landmarks)
        points = tuple(reference[members].ravel().tolist())
        tangents[landmark] = _tangents_at(points)[members.index(landmark)]
    angles = np.arctan2(tangents[:, 1], tangents[:, 0])
    (dx, dy), cos, sin = (predicted - reference).T, np.cos(angles), np.sin(angles)
    return np.abs(np.stack([dx * cos + dy * sin, dy * cos - dx * sin], axis=1))


@lru_cache(maxsize=8192)  # a benchmark scores the same films for every model and seed
def _tangents_at(points: tuple[float, ...]) -> np.ndarray:
    """Return the (N, 2) directions of a spline at its points, which are given as x, y, x, y."""
    spans = catmull_rom(np.reshape(points, (-1, 2)), steps=256)
    return np.array([*(spans[:, 1] - spans[:, 0]), spans[-1, -1] - spans[-1, -2]])


def normalised_spacing(
    reference: np.ndarray, spacing_mm: Sequence[float] | None, schema: Schema
) -> tuple[float, float] | None:
    """Return the spacing that gives the reference's ruler its nominal length, if it is labelled."""
    spacing = spacing_mm or (1, 1)
    length = schema.ruler_length(reference, spacing)
    if schema.ruler is None or not length > 0:
        return None
    x, y = np.multiply(spacing, schema.ruler.nominal_mm / length)
    return float(x), float(y)


def summarise(errors: np.ndarray) -> dict[str, float]:
    """Return the MRE, its SD and the SDRs in per cent of all errors but NaN, if there are any."""
    known = errors[~np.isnan(errors)]
    if not known.size:
        return {}
    # The margin keeps an error of exactly 2 mm, such as 20 px of 0.1 mm, within 2 mm.
    within = {mm: int(np.count_nonzero(known <= mm + 1e-9)) for mm in SDR_LIMITS_MM}
    rates = {f"SDR@{mm:g}": 100 * (count / known.size) for mm, count in within.items()}
    return {"MRE": float(known.mean()), "SD": float(known.std()), **rates}
