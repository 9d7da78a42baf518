"""A film with reference and predicted landmarks, for judging a model by eye."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import Schema, catmull_rom
from cjl_mm.imaging import Ellipse, resample, size_of, transform_points
from cjl_mm.reporting.backdrop import backdrop
from cjl_mm.reporting.overlay import draw_line, fill_shape

GREEN, RED = (40, 220, 70), (255, 50, 50)
_OPACITY = 0.55


class PredictedMap(NamedTuple):
    """An (H, W) map from 0 to 1, the transform from its cells to the film, and its RGB colour."""

    values: np.ndarray
    to_film: np.ndarray
    colour: tuple[int, int, int]


def draw_comparison(
    film: np.ndarray,
    reference: np.ndarray,
    predicted: np.ndarray,
    schema: Schema,
    pen: int = 1,
    maps: Sequence[PredictedMap] | None = None,
) -> np.ndarray:
    """Draw the points on an RGB picture: reference green, prediction red.

    Beneath them lie a model's ``maps``, or if that is None the splines through the points.
    """
    picture, matrix = backdrop(film, np.concatenate([reference, predicted]))
    for values, to_film, tint in maps or ():
        opacity = _OPACITY * resample(values, matrix @ to_film, size_of(picture), 0).clip(0, 1)
        picture = (picture + opacity[..., None] * np.subtract(tint, picture)).astype(np.uint8)
    for film_points, colour in ((reference, GREEN), (predicted, RED)):
        points = transform_points(matrix, film_points)
        for contour in schema.contours if maps is None else ():
            through = _known(points[schema.indices(contour.landmarks)])
            if len(through) > 1:
                draw_line(picture, catmull_rom(through).reshape(-1, 2), colour, pen)
        for point in _known(points):
            fill_shape(picture, point + (2 + 2 * pen) * Ellipse(1, 1, 0).outline(24), colour)
    return picture


def _known(points: np.ndarray) -> np.ndarray:
    return points[np.isfinite(points).all(axis=1)]
