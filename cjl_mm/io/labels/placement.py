"""Find a labelled film's orientation, and whether its labels fit it, from the atlas alone."""

from dataclasses import replace
from functools import cache

import numpy as np

from cjl_mm.anatomy import Schema, orientation_of, resemblance
from cjl_mm.imaging import UPRIGHT, Orientation, rms_radius, size_of, transform_points
from cjl_mm.io.atlas import load_atlas
from cjl_mm.io.films.reader import read_film
from cjl_mm.io.labels.entries import LabelledFilm

_ENOUGH_LANDMARKS = 6  # to align a film with the atlas, and to be sure that it shows a head
_INVERTED_BELOW = -0.1  # correlation with the atlas
_ENOUGH_TO_REPORT = 12
# The labels of 812 public films miss by at most 0.38 RMS radii, and correlate by 0.31 or more.
_MISPLACED_ABOVE, _UNRELATED_BELOW = 0.45, 0.2


def orientation_by_labels(pixels: np.ndarray, points: np.ndarray, schema: Schema) -> Orientation:
    """Tell mirroring and turns from (K, 2) labels, and inversion from the aligned atlas."""
    correlation = _correlation_with_atlas(pixels, points, schema) or 0
    return replace(orientation_of(points, schema) or UPRIGHT, invert=correlation < _INVERTED_BELOW)


def shape_fault(film: LabelledFilm, schema: Schema) -> str | None:
    """Name a label that lies where no skull has it, as when two are swapped."""
    points, atlas_points = film.points(schema), _atlas()[0].points(schema)
    (shared,) = np.isfinite(points + atlas_points).all(axis=1).nonzero()
    if len(shared) < _ENOUGH_TO_REPORT:
        return None
    # Any mirroring, turn or stretch of the film is allowed for.
    labels = np.column_stack([points[shared] - points[shared].mean(axis=0), np.ones(len(shared))])
    on_atlas = labels @ np.linalg.lstsq(labels, atlas_points[shared], rcond=None)[0]
    misses = np.linalg.norm(on_atlas - atlas_points[shared], axis=1) / rms_radius(atlas_points)
    if misses.max() <= _MISPLACED_ABOVE:
        return None
    name = schema.names[shared[misses.argmax()]]
    return (
        f"{film.origin}: the labels of {film.path.name} form no skull, and {name} fits worst; "
        "check their names and order"
    )


def placement_fault(film: LabelledFilm, pixels: np.ndarray, schema: Schema) -> str | None:
    """Return a message if the labels form no skull, or the film shows none where they lie."""
    points = film.points(schema)
    if fault := shape_fault(film, schema):
        return fault
    correlation = _correlation_with_atlas(pixels, points, schema, _ENOUGH_TO_REPORT)
    if correlation is None or abs(correlation) >= _UNRELATED_BELOW:
        return None
    return (
        f"{film.origin}: {film.path.name} shows no skull where its labels lie; "
        "check that they are this film's, at its size, with y counting down"
    )


def _correlation_with_atlas(
    pixels: np.ndarray, points: np.ndarray, schema: Schema, least: int = _ENOUGH_LANDMARKS
) -> float | None:
    orientation = orientation_of(points, schema) or UPRIGHT
    atlas, atlas_pixels = _atlas()
    atlas_points = atlas.points(schema)
    shared = np.isfinite(points + atlas_points).all(axis=1)
    if shared.sum() < least:
        return None
    upright_points = transform_points(orientation.matrix(size_of(pixels)), points[shared])
    return resemblance(
        [orientation.apply(pixels), atlas_pixels], [upright_points, atlas_points[shared]]
    )


@cache
def _atlas() -> tuple[LabelledFilm, np.ndarray]:
    atlas = load_atlas()
    return atlas, read_film(atlas.path).pixels
