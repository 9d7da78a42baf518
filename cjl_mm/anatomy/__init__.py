"""Landmark schemas, and the measurements, contours and average shape that follow from them."""

from cjl_mm.anatomy.analysis import (
    Measured,
    analyse,
    orientation_of,
    scatter,
    spacing_warnings,
    withheld,
)
from cjl_mm.anatomy.average_film import TEMPLATE_SIZE, AverageFilm, Verdict, resemblance
from cjl_mm.anatomy.convention import Convention
from cjl_mm.anatomy.grading import assess
from cjl_mm.anatomy.measurements import Measurement, Rule, Term, line_ends, names_in
from cjl_mm.anatomy.norms import Norm
from cjl_mm.anatomy.schema import (
    AtlasPoint,
    Contour,
    Definition,
    Facing,
    Landmark,
    Outline,
    Plane,
    Registration,
    Ruler,
    Schema,
    load_schema,
)
from cjl_mm.anatomy.splines import (
    catmull_rom,
    contour_spans,
    distance_to_segments,
    evenly_spaced,
    nearest_on_polyline,
    target_spans,
)
from cjl_mm.anatomy.stretch import ShapeModel
from cjl_mm.anatomy.tracing import Tracer

__all__ = [
    "TEMPLATE_SIZE",
    "AtlasPoint",
    "AverageFilm",
    "Contour",
    "Convention",
    "Definition",
    "Facing",
    "Landmark",
    "Measured",
    "Measurement",
    "Norm",
    "Outline",
    "Plane",
    "Registration",
    "Rule",
    "Ruler",
    "Schema",
    "ShapeModel",
    "Term",
    "Tracer",
    "Verdict",
    "analyse",
    "assess",
    "catmull_rom",
    "contour_spans",
    "distance_to_segments",
    "evenly_spaced",
    "line_ends",
    "load_schema",
    "names_in",
    "nearest_on_polyline",
    "orientation_of",
    "resemblance",
    "scatter",
    "spacing_warnings",
    "target_spans",
    "withheld",
]
