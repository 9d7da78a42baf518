"""Trace the outlines of training films, as targets for a model's contours."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cjl_mm.anatomy import Schema, Tracer, evenly_spaced
from cjl_mm.imaging import UPRIGHT, transform_points, with_square_pixels
from cjl_mm.io import read_film

_POINTS = 96  # for each outline, so that a film's outlines make one array
_FILMS_TO_FIT = 100  # more do not sharpen the average profiles


def fit_tracer(samples: Sequence[dict[str, Any]], schema: Schema) -> Tracer:
    """Learn the outlines' profiles from a dataset's own films, so that no other device leaks in."""
    chosen = samples[:: -(-len(samples) // _FILMS_TO_FIT)]
    return Tracer.fit(schema, (square_film(sample)[:2] for sample in chosen))


def add_outlines(samples: Sequence[dict[str, Any]], schema: Schema) -> None:
    """Give each sample its (C, N, 2) ``outlines``, which are NaN if it has too few labels."""
    tracer = fit_tracer(samples, schema)
    for sample in samples:
        pixels, points, to_square = square_film(sample)
        outlines = np.full((len(schema.outlines), _POINTS, 2), np.nan)
        for index, curve in enumerate(tracer(pixels, schema, points).values()):
            outlines[index] = evenly_spaced(curve, _POINTS)
        sample["outlines"] = transform_points(np.linalg.inv(to_square), outlines)


def square_film(sample: dict[str, Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a sample's film with square pixels, its labels on it, and the transform to it."""
    film = read_film(sample["img_path"])
    pixels, to_square = with_square_pixels(film.pixels, sample["spacing_mm"] or film.pixel_shape)
    points = np.where(sample["keypoints_visible"][0, :, None] > 0, sample["keypoints"][0], np.nan)
    if sample.get("orientation", UPRIGHT).invert:
        pixels = ~pixels
    return pixels, transform_points(to_square, points), to_square
