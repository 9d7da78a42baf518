"""The outlines of bone and skin that are traced through a result's landmarks."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.findings.measuring import points_in, unseen_reasons
from cjl_mm.imaging import distances_between, size_of, transform_points, with_square_pixels
from cjl_mm.io import TRACER_FILE, Film, Result, TracedContour, orientation_by_labels, read_tracer
from cjl_mm.resources import ASSETS_DIR

# Another anatomy may share a few of the skull's names, such as A and B, by chance.
_SHARED_LANDMARKS = 10
_SHORTEST_PART = 0.1  # of an outline


def tracer_for(folder: Path | None, schema: Schema) -> Tracer | None:
    """Return a model folder's own tracer, or else the shipped one if it fits the schema."""
    if folder and (folder / TRACER_FILE).is_file():
        return read_tracer(folder / TRACER_FILE)
    shipped = read_tracer(ASSETS_DIR / TRACER_FILE)
    shared = [name for name in shipped.landmarks if schema.find(name) is not None]
    return shipped if len(shared) >= _SHARED_LANDMARKS else None


def retraced(result: Result, film: Film, schema: Schema, tracer: Tracer | None) -> Result:
    """Return the result with outlines traced through its landmarks, in any orientation."""
    if tracer is None:
        return result
    points, seen = points_in(result, schema), np.ones(len(schema), bool)
    seen[schema.indices(unseen_reasons(result, schema))] = False
    if orientation_by_labels(film.pixels, points, schema).invert:
        film = replace(film, pixels=~film.pixels)
    placed = [name for name, it in result.given.corrections.items() if it.seen]
    contours = trace_contours(tracer, as_scaled(film, result), schema, points, seen, placed)
    return with_contours(result, contours)


def with_contours(result: Result, contours: Iterable[TracedContour]) -> Result:
    """Return the result with these outlines, of which those are hidden that a person hid."""
    hidden = result.given.hidden_outlines
    marked = tuple(replace(it, hidden=it.name in hidden) for it in contours)
    return replace(result, findings=replace(result.findings, contours=marked))


def as_scaled(film: Film, result: Result) -> Film:
    """Return a film with the shape of pixel that its record gives it."""
    mm = result.uncalibrated_scale.mm
    return replace(film, spacing_mm=mm, pixel_aspect_ratio=result.pixel_aspect_ratio)


def trace_contours(
    tracer: Tracer,
    film: Film,
    schema: Schema,
    points: np.ndarray,
    seen: np.ndarray,
    placed: Collection[str] = (),
) -> tuple[TracedContour, ...]:
    """Trace a film in its own pixels, given (K, 2) landmarks and a mask of those that are seen.

    A contour stops at the film's edge, and where its nearest landmark is not seen. One that lies
    mostly off the film rests on guesses, and is not seen at all.
    """
    square, to_square = with_square_pixels(film.pixels, film.pixel_shape)
    known = np.isfinite(points).all(axis=1)
    to_film, last_pixel = np.linalg.inv(to_square), np.subtract(size_of(film.pixels), 1)
    contours = []
    for name, curve in tracer(square, schema, transform_points(to_square, points), placed).items():
        whole = transform_points(to_film, curve).round(1)
        on_film = ((whole >= 0) & (whole <= last_pixel)).all(axis=1)
        near_seen = seen[known][distances_between(whole, points[known]).argmin(axis=1)]
        parts = [whole[run] for run in _runs(on_film & near_seen & (on_film.mean() >= 0.5))]
        parts = [part for part in parts if len(part) >= max(_SHORTEST_PART * len(whole), 2)]
        longest, *others = (
            tuple(map(tuple, part.tolist()))
            for part in sorted(parts, key=len, reverse=True) or [whole]
        )
        contours.append(TracedContour(name, longest, bool(parts), tuple(others)))
    return tuple(contours)


def _runs(mask: np.ndarray) -> list[slice]:
    # A run starts and ends wherever the mask changes, if it is false beyond both of its ends.
    padded = np.concatenate([[False], mask, [False]])
    return [slice(*run) for run in np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)]
