"""What follows from a film and its landmarks, whether a model or a person placed them."""

from cjl_mm.findings.corrections import analyse_labels, keeping_corrections, refreshed, with_patient
from cjl_mm.findings.measuring import (
    measured,
    measured_with,
    points_in,
    retraced,
    schema_of,
    split_schema,
    trace_contours,
    tracer_for,
    unseen_reasons,
    with_definitions,
)
from cjl_mm.findings.ruler import read_ruler
from cjl_mm.findings.spacing import (
    FilmSpacing,
    Spacing,
    at_life_size,
    calibrated,
    in_both_axes,
    spacing_of,
    with_spacing,
)
from cjl_mm.findings.superimposition import Change, Movement, Superimposition, superimpose
from cjl_mm.io import RULER, corrected, restored

__all__ = [
    "RULER",
    "Change",
    "FilmSpacing",
    "Movement",
    "Spacing",
    "Superimposition",
    "analyse_labels",
    "at_life_size",
    "calibrated",
    "corrected",
    "in_both_axes",
    "keeping_corrections",
    "measured",
    "measured_with",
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
    "with_patient",
    "with_spacing",
]
