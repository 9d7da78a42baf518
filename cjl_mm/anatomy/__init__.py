"""Landmark schemas, and the measurements, contours and average shape that follow from them."""

from cjl_mm.anatomy._average_film import TEMPLATE_SIZE, AverageFilm, Verdict, resemblance
from cjl_mm.anatomy._facing import orientation_of
from cjl_mm.anatomy.analysis import Measured, analyse, spacing_warnings
from cjl_mm.anatomy.measurements import Measurement, Term, line_ends
from cjl_mm.anatomy.schema import Contour, Facing, Landmark, Plane, Ruler, Schema, load_schema
from cjl_mm.anatomy.splines import catmull_rom, distance_to_segments

__all__ = [
    "TEMPLATE_SIZE",
    "AverageFilm",
    "Contour",
    "Facing",
    "Landmark",
    "Measured",
    "Measurement",
    "Plane",
    "Ruler",
    "Schema",
    "Term",
    "Verdict",
    "analyse",
    "catmull_rom",
    "distance_to_segments",
    "line_ends",
    "load_schema",
    "orientation_of",
    "resemblance",
    "spacing_warnings",
]
