"""A film's measurements as a clinician reads them: by analysis, each beside its norm."""

from collections.abc import Sequence
from typing import NamedTuple

from cjl_mm.anatomy import Measured, Measurement, Schema

UNCHECKED, STAND_IN = "†", "≈"
LEGEND = (
    "SD is the distance from the norm in standard deviations; within one, a value is usual. "
    f"{UNCHECKED} The norm is as commonly quoted, and unchecked against its source. "
    f"{STAND_IN} A stand-in replaces a point or line that the landmarks lack."
)
_UNIT_SIGNS = {"deg": "°", "mm": " mm", "%": " %"}


class AnalysisRow(NamedTuple):
    """One measurement in words. ``reading`` says how it compares, or why it has no value."""

    analysis: str
    name: str
    meaning: str
    value: str
    interval: str
    norm: str
    deviation: float | None
    deviation_interval: tuple[float, float] | None
    reading: str
    source: str
    stand_in: str


def analysis_rows(measurements: Sequence[Measured], schema: Schema) -> list[AnalysisRow]:
    """Return a row for each measurement that reports show, grouped by analysis."""
    by_name = {measured.name: measured for measured in measurements}
    shown = [it for it in schema.measurements if it.name in by_name and not it.benchmark_only]
    rows = [_row(definition, by_name[definition.name]) for definition in shown]
    order = list(dict.fromkeys(row.analysis for row in rows))
    return sorted(rows, key=lambda row: order.index(row.analysis))


def number(value: float, unit: str, sign: str = "") -> str:
    """Write a value with the decimals that its unit deserves."""
    digits = 1 if unit else 3
    return f"{round(value, digits) + 0:{sign}.{digits}f}"  # adding 0 turns -0.0 into 0.0


def with_unit(value: float | None, unit: str, sign: str = "") -> str:
    """Write a value and its unit, or a dash for None."""
    return "–" if value is None else number(value, unit, sign) + _UNIT_SIGNS.get(unit, "")


def _row(definition: Measurement, measured: Measured) -> AnalysisRow:
    value, interval = measured.value, measured.interval or ()
    reading = f"withheld: {measured.withheld}" if measured.withheld else "no spacing"
    low, high = (definition.deviation(end) for end in interval) if interval else (None, None)
    return AnalysisRow(
        analysis=definition.analysis or definition.source,
        name=definition.name,
        meaning=definition.title + f" {STAND_IN}" * bool(definition.stand_in),
        value=with_unit(value, measured.unit),
        interval=" to ".join(number(end, measured.unit) for end in interval),
        norm=_norm(definition),
        deviation=None if value is None else definition.deviation(value),
        deviation_interval=None if low is None or high is None else (low, high),
        reading=reading if value is None else definition.reading(value),
        source=definition.source,
        stand_in=definition.stand_in,
    )


def _norm(definition: Measurement) -> str:
    if definition.sd:
        text = f"{definition.ideal:g} ± {definition.sd:g}"
    elif definition.normal:
        text = "{:g} to {:g}".format(*definition.normal)
    elif definition.ideal is not None:
        text = f"about {definition.ideal:g}"
    else:
        return "none"
    return text if definition.checked else f"{text} {UNCHECKED}"
