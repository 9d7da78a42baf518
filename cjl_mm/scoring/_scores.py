"""Errors over many films: overall, per domain, per device and per landmark."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.scoring._errors import normalised_spacing, radial_errors, summarise


@dataclass(frozen=True)
class Comparison:
    """One film's (K, 2) predicted points and its reference points, NaN where unlabelled."""

    predicted: np.ndarray
    reference: np.ndarray
    spacing_mm: tuple[float, float] | None
    device: str
    domain: str | None = None
    image: str = ""


@dataclass(frozen=True)
class Score:
    """One group's figures at the stated spacing and normalised; empty where none can be had."""

    group: str
    films: int
    stated: dict[str, float]
    normalised: dict[str, float]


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
    return [
        Score(
            group, int(mask.any(axis=1).sum()), summarise(stated[mask]), summarise(normalised[mask])
        )
        for group, mask in masks.items()
        if mask.any()
    ]


def flatten(scores: Sequence[Score]) -> dict[str, float]:
    """Return the figures under keys such as ``MRE`` and ``device/Smart3D/normalised/SDR@2``."""
    flat: dict[str, float] = {}
    for group in scores:
        prefix = "" if group.group == "all" else f"{group.group}/"
        flat[f"{prefix}films"] = group.films
        flat |= {f"{prefix}{name}": value for name, value in group.stated.items()}
        flat |= {f"{prefix}normalised/{name}": value for name, value in group.normalised.items()}
    return flat
