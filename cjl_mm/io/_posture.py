"""Which way a labelled film lies, told without a model."""

from dataclasses import replace
from functools import cache

import numpy as np

from cjl_mm.anatomy import Schema, orientation_of, resemblance
from cjl_mm.imaging import UPRIGHT, Orientation, size_of, transform_points
from cjl_mm.io.atlas import load_atlas
from cjl_mm.io.films.reader import read_film
from cjl_mm.io.labels.record import LabelledFilm

_ENOUGH_LANDMARKS = 6  # to align a film with the atlas, and to be sure that it shows a head
_INVERTED_BELOW = -0.1  # correlation with the atlas


def orientation_by_labels(pixels: np.ndarray, points: np.ndarray, schema: Schema) -> Orientation:
    """Tell mirroring and turns from (K, 2) labels, and inversion from the aligned atlas."""
    orientation = orientation_of(points, schema) or UPRIGHT
    atlas, atlas_pixels = _atlas()
    atlas_points = atlas.points(schema)
    shared = np.isfinite(points + atlas_points).all(axis=1)
    if shared.sum() < _ENOUGH_LANDMARKS:
        return orientation
    upright_points = transform_points(orientation.matrix(size_of(pixels)), points[shared])
    correlation = resemblance(
        [orientation.apply(pixels), atlas_pixels],
        [upright_points, atlas_points[shared]],
    )
    return replace(orientation, invert=correlation < _INVERTED_BELOW)


@cache
def _atlas() -> tuple[LabelledFilm, np.ndarray]:
    atlas = load_atlas()
    return atlas, read_film(atlas.path).pixels
