"""Read the ruler that a cephalostat shows in front of the forehead.

The skull's size tells where to look, and whether the ticks are one or two millimetres apart. It has
no other part in the spacing.
"""

import numpy as np

from cjl_mm.anatomy import Schema, orientation_of
from cjl_mm.findings._ticks import PIXELS_PER_MM, find_ticks
from cjl_mm.imaging import transform_points, view_matrix, warp
from cjl_mm.io import RulerReading

_TYPICAL_SN_MM = 64  # by the rulers of four devices
_CENTRE_FROM_N_MM, _FIELD_MM = (25, -25), (110, 150)  # the region that is searched
_TURNS = (0, -20, 20, 90)  # degrees; most rulers stand upright


def read_ruler(
    film: np.ndarray, points: np.ndarray, schema: Schema, pixel_aspect_ratio: float = 1
) -> RulerReading | None:
    """Return the ends of a run of ticks and its length, or None unless the reading is certain."""
    shape = 1, pixel_aspect_ratio
    orientation, length = orientation_of(points * shape, schema), schema.ruler_length(points, shape)
    if schema.ruler is None or orientation is None or not length > 0:
        return None
    to_upright = orientation.matrix((1, 1)).round() @ np.diag([*shape, 1])
    pixels_per_mm = length / _TYPICAL_SN_MM
    nasion = transform_points(to_upright, points[schema.index(schema.ruler.landmarks[1])])
    centre = nasion + np.multiply(_CENTRE_FROM_N_MM, pixels_per_mm)
    size = _FIELD_MM[0] * PIXELS_PER_MM, _FIELD_MM[1] * PIXELS_PER_MM
    for degrees in _TURNS:
        zoom = PIXELS_PER_MM / pixels_per_mm
        matrix = view_matrix(centre, zoom, size, degrees) @ to_upright
        if ticks := find_ticks(warp(film, matrix, size), film_pixel=zoom):
            ends = transform_points(np.linalg.inv(matrix), [ticks.start, ticks.end]).round(2)
            start, end = ((x, y) for x, y in ends.tolist())
            return RulerReading(start, end, ticks.mm)
    return None
