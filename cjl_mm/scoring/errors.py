"""Mean radial error (MRE) and success detection rate (SDR), by domain, device and landmark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
        tangents[landmark] = _tangents_at(points, schema.contours[contour].closed)[
            members.index(landmark)
        ]
    angles = np.arctan2(tangents[:, 1], tangents[:, 0])
    (dx, dy), cos, sin = (predicted - reference).T, np.cos(angles), np.sin(angles)
    return np.abs(np.stack([dx * cos + dy * sin, dy * cos - dx * sin], axis=1))


@lru_cache(maxsize=8192)  # a benchmark scores the same films for every model and seed
def _tangents_at(points: tuple[float, ...], closed: bool) -> np.ndarray:
    """Return the (N, 2) directions of a spline at its points, which are given as x, y, x, y."""
    spans = catmull_rom(np.reshape(points, (-1, 2)), steps=256, closed=closed)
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


@dataclass(frozen=True)
class Comparison:
    """One film's (K, 2) predicted points and its reference points, NaN where unlabelled."""

    predicted: np.ndarray
    reference: np.ndarray
    spacing_mm: tuple[float, float] | None
    device: str
    domain: str | None = None
    image: str = ""
    patient: str = ""


@dataclass(frozen=True)
class Score:
    """One group's metrics at the stated spacing and normalised; empty where none can be had.

    ``pixels`` is filled only if some film gives neither.
    """

    group: str
    films: int
    stated: dict[str, float]
    normalised: dict[str, float]
    pixels: dict[str, float] = field(default_factory=dict)


def film_errors(films: Sequence[Comparison], schema: Schema, normalised: bool) -> np.ndarray:
    """Return the (N, K) radial errors in millimetres, at the stated spacing or normalised."""
    errors = []
    for film in films:
        spacing = film.spacing_mm
        if normalised:
            spacing = normalised_spacing(film.reference, spacing, schema)
        errors.append(radial_errors(film.predicted, film.reference, spacing))
    return np.array(errors)


def score(
    films: Sequence[Comparison], schema: Schema, landmarks: Sequence[str] | None = None
) -> list[Score]:
    """Score the groups ``all``, ``domain/NAME``, ``device/NAME`` and ``landmark/NAME``."""
    stated, normalised = (film_errors(films, schema, scaled) for scaled in (False, True))
    compared = np.array([np.isfinite(f.reference).all(axis=1) for f in films])
    compared &= np.isin(np.arange(len(schema)), schema.indices(landmarks or schema.names))

    masks = {"all": compared}
    for kind in ("domain", "device"):
        names = [getattr(film, kind) for film in films]
        for name in sorted(set(names) - {None}):
            masks[f"{kind}/{name}"] = compared & (np.array(names) == name)[:, None]
    for index, name in enumerate(schema.names):
        masks[f"landmark/{name}"] = compared & (np.arange(len(schema)) == index)
    pixels = np.array([radial_errors(it.predicted, it.reference, (1, 1)) for it in films])
    if not (np.isnan(stated) & np.isnan(normalised) & compared).any():
        pixels[:] = np.nan
    return [
        Score(
            group,
            int(mask.any(axis=1).sum()),
            *(summarise(it[mask]) for it in (stated, normalised, pixels)),
        )
        for group, mask in masks.items()
        if mask.any()
    ]


def main_error(metrics: Mapping[str, float]) -> str | None:
    """Return the key of the error by which models are ranked: normalised, in mm, or in pixels."""
    return next((key for key in ("normalised/MRE", "MRE", "pixels/MRE") if key in metrics), None)


def flatten(scores: Sequence[Score]) -> dict[str, float]:
    """Return the metrics under keys such as ``MRE`` and ``device/Smart3D/normalised/SDR@2``."""
    flat: dict[str, float] = {}
    for group in scores:
        prefix = "" if group.group == "all" else f"{group.group}/"
        flat[f"{prefix}films"] = group.films
        flat |= {f"{prefix}{name}": value for name, value in group.stated.items()}
        flat |= {f"{prefix}normalised/{name}": value for name, value in group.normalised.items()}
        flat |= {f"{prefix}pixels/{name}": value for name, value in group.pixels.items()}
    return flat
