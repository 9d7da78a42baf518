"""What follows from a film and its landmarks, whether a model or a person placed them."""

from cjl_mm.findings.deriving import with_findings
from cjl_mm.findings.measuring import (
    measured,
    measured_with,
    points_in,
    schema_of,
    split_schema,
    unseen_reasons,
)
from cjl_mm.findings.outlines import retraced, trace_contours, tracer_for
from cjl_mm.findings.ruler import read_ruler
from cjl_mm.findings.superimposition import Change, Movement, Superimposition, superimpose
from cjl_mm.io import RULER, restored
from cjl_mm.io.records.scale import in_both_axes

__all__ = [
    "RULER",
    "Change",
    "Movement",
    "Superimposition",
    "in_both_axes",
    "measured",
    "measured_with",
    "points_in",
    "read_ruler",
    "restored",
    "retraced",
    "schema_of",
    "split_schema",
    "superimpose",
    "trace_contours",
    "tracer_for",
    "unseen_reasons",
    "with_findings",
]
