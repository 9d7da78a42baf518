"""Self-training: a teacher's predictions stand in for the labels that films lack."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cjl_mm.anatomy import Schema, Tracer, nearest_on_polyline
from cjl_mm.datasets._outline_targets import square_film
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import rms_radius, transform_points
from cjl_mm.io import LabelledFilm, film_key, read_run_predictions, reporting_name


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
