"""The traced outlines of a result."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.findings._measuring import points_in, unseen_reasons
from cjl_mm.imaging import distances_between, size_of, transform_points, with_square_pixels
from cjl_mm.io import TRACER_FILE, Film, Result, TracedContour, orientation_by_labels, read_tracer
from cjl_mm.resources import ASSETS_DIR

# Another anatomy may share a few of the skull's names, such as A and B, by chance.
_SHARED_LANDMARKS = 10
_LEAST_SHARE_SEEN = 0.5


def tracer_for(folder: Path | None, schema: Schema) -> Tracer | None:
    """Return a model folder's own tracer, or else the shipped one if it suits the schema."""
    if folder and (folder / TRACER_FILE).is_file():
        return read_tracer(folder / TRACER_FILE)
    shipped = read_tracer(ASSETS_DIR / TRACER_FILE)
    shared = [name for name in shipped.landmarks if schema.find(name) is not None]
    return shipped if len(shared) >= _SHARED_LANDMARKS else None


def retraced(result: Result, film: Film, schema: Schema, tracer: Tracer | None) -> Result:
    """Return the result with the outlines of its landmarks, whichever way the film lies."""
    if tracer is None:
        return result
    points, seen = points_in(result, schema), np.ones(len(schema), bool)
    seen[schema.indices(unseen_reasons(result, schema))] = False
    if orientation_by_labels(film.pixels, points, schema).invert:
        film = replace(film, pixels=~film.pixels)
    return replace(result, contours=trace_contours(tracer, film, schema, points, seen))


def trace_contours(
    tracer: Tracer, film: Film, schema: Schema, points: np.ndarray, seen: np.ndarray
) -> tuple[TracedContour, ...]:
    """Trace a film in its own pixels, given (K, 2) landmarks and a mask of those that are seen.

    A contour stops at the film's edge, and where its nearest landmark is not seen.
    """
    square, to_square = with_square_pixels(film.pixels, film.pixel_shape)
    known = np.isfinite(points).all(axis=1)
    to_film, last_pixel = np.linalg.inv(to_square), np.subtract(size_of(film.pixels), 1)
    contours = []
    for name, curve in tracer(square, schema, transform_points(to_square, points)).items():
        whole = transform_points(to_film, curve).round(1)
        on_film = ((whole >= 0) & (whole <= last_pixel)).all(axis=1)
        near_seen = seen[known][distances_between(whole, points[known]).argmin(axis=1)]
        shown = whole[_longest_run(on_film & near_seen)]
        is_seen = len(shown) >= max(_LEAST_SHARE_SEEN * len(whole), 2)
        kept = tuple(map(tuple, (shown if is_seen else whole).tolist()))
        contours.append(TracedContour(name, kept, is_seen))
    return tuple(contours)


def _longest_run(mask: np.ndarray) -> slice:
    # A run starts and ends wherever the mask changes, if it is false beyond both of its ends.
    padded = np.concatenate([[False], mask, [False]])
    runs = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()
    return slice(*max(runs, key=lambda run: run[1] - run[0], default=(0, 0)))
