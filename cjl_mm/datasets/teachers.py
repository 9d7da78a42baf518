"""Labels from other models: for self-training on unlabelled films, and for distillation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cjl_mm.anatomy import Schema, Tracer, nearest_on_polyline
from cjl_mm.datasets.outline_targets import square_film
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import rms_radius, transform_points
from cjl_mm.io import (
    LabelledFilm,
    film_key,
    read_labels,
    read_run_predictions,
    reporting_name,
    sha256_of,
)


def labelled_by_teacher(
    films: Sequence[LabelledFilm], predictions: Path, schema: Schema
) -> list[LabelledFilm]:
    """Return the films with the points of a benchmark run's file of predictions as labels."""
    points, names = read_run_predictions(predictions)
    labelled = []
    for film in films:
        if (key := film_key(reporting_name(film), film.path)) not in points:
            raise ConfigError(f"{predictions}: lacks {key}; use a teacher that was tested on it")
        pairs = zip(names or schema.names, points[key].tolist(), strict=True)
        labelled.append(replace(film, landmarks={name: (x, y) for name, (x, y) in pairs}))
    return labelled


def check_against_outlines(
    sample: dict[str, Any], tracer: Tracer, schema: Schema, tolerance: float
) -> None:
    """Move each point onto its outline, or mask it if that is over ``tolerance`` RMS radii away."""
    pixels, points, to_square = square_film(sample)
    known = np.isfinite(points).all(axis=1)
    curves = tracer(pixels, schema, points)
    for outline in (outline for outline in schema.outlines if outline.name in curves):
        for index in (index for index in map(schema.index, outline.landmarks) if known[index]):
            nearest = nearest_on_polyline(points[index], curves[outline.name])
            if np.linalg.norm(nearest - points[index]) > tolerance * rms_radius(points[known]):
                sample["keypoints_visible"][0, index] = 0
            else:
                sample["keypoints"][0, index] = transform_points(np.linalg.inv(to_square), nearest)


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
