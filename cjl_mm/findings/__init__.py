"""What follows from a film and its landmarks, whether a model or a person placed them."""

from cjl_mm.findings._contours import retraced, trace_contours, tracer_for
from cjl_mm.findings._corrections import keeping_corrections, refreshed
from cjl_mm.findings._from_labels import analyse_labels
from cjl_mm.findings._measuring import (
    measured,
    points_in,
    schema_of,
    split_schema,
    unseen_reasons,
    with_definitions,
)
from cjl_mm.findings._ruler import read_ruler
from cjl_mm.findings._spacing import Spacing, calibrated, spacing_of, with_spacing
from cjl_mm.findings._superimposition import Change, Movement, Superimposition, superimpose
from cjl_mm.io import RULER, corrected, restored

__all__ = [
    "RULER",
    "Change",
    "Movement",
    "Spacing",
    "Superimposition",
    "analyse_labels",
    "calibrated",
    "corrected",
    "keeping_corrections",
    "measured",
    "points_in",
    "read_ruler",
    "refreshed",
    "restored",
    "retraced",
    "schema_of",
    "spacing_of",
    "split_schema",
    "superimpose",
    "trace_contours",
    "tracer_for",
    "unseen_reasons",
    "with_definitions",
    "with_spacing",
]
