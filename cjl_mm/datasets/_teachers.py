"""Distillation: the mean of several models' points is less noisy than one film's labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import LabelledFilm, read_labels, sha256_of


def toward_teachers(
    films: Sequence[LabelledFilm], folders: Sequence[Path], share: float, schema: Schema
) -> list[LabelledFilm]:
    """Move each label by ``share`` of the way to the mean of its points in folders of results.

    A landmark without a label takes that mean. One that no teacher sees keeps its label.
    """
    if not 0 <= share <= 1:
        raise ConfigError(f"teachers_share must lie from 0 to 1, not {share}")
    by_teacher = [_points_on(films, folder, schema) for folder in folders]
    taught = np.ma.masked_invalid(by_teacher).mean(axis=0).filled(np.nan)
    labels = np.array([film.points(schema) for film in films])
    labels = np.where(np.isnan(labels), taught, labels)
    moved = labels + share * np.nan_to_num(taught - labels)
    return [
        replace(film, landmarks=_known(schema, points))
        for film, points in zip(films, moved, strict=True)
    ]


def _points_on(films: Sequence[LabelledFilm], folder: Path, schema: Schema) -> list[np.ndarray]:
    """Return the (K, 2) points of each film's result, with NaN for those that are not seen."""
    results = {it.image_sha256: it for it in read_labels(folder, schema, unreviewed=True)}
    points = []
    for film in films:
        if (result := results.get(sha256_of(film.path))) is None:
            raise ConfigError(f"{folder}: has no result for {film.path}; run cjl predict on it")
        points.append(result.points(schema))
    return points


def _known(schema: Schema, points: np.ndarray) -> dict[str, tuple[float, float]]:
    pairs = zip(schema.names, points.tolist(), strict=True)
    return {name: (x, y) for name, (x, y) in pairs if np.isfinite(x)}
