"""A film's measurements beside their norms, as text for the page, the PDF and the terminal."""

from collections.abc import Sequence

from msgspec import Struct

from cjl_mm.anatomy import Measured, Norm, Schema, assess
from cjl_mm.anatomy.grading import Assessment, Grade, Side
from cjl_mm.anatomy.norms import AGE, Person
from cjl_mm.notices import code_of
from cjl_mm.reporting.tables import markdown_table, number, with_unit

UNCHECKED, STAND_IN = "†", "≈"
NOT_LIFE_SIZE = "not life size"
ABOUT_UNCHECKED = (
    f"{UNCHECKED} The norm is quoted at second hand, and unchecked against its source."
)
LEGEND = (
    "A value is usual within one standard deviation (SD) of a mean, or within a range. It deviates "
    "slightly within two SDs. If its 90 % interval reaches the usual values, it is borderline near "
    "them, and uncertain (?) further out. "
    f"A norm without an SD or limits gives only the distance from it. {ABOUT_UNCHECKED} "
    f"{STAND_IN} A stand-in replaces a point or line that the landmarks lack."
)


class AnalysisRow(Struct, frozen=True, rename="camel"):
    """One measurement in words. The review page gets it as JSON, with its keys in camel case.

    Args:
        reading: How it compares with its norm, or in a word or two why it is not compared.
        grade: The reading as a code.
        reason: In full, why it has no value or is not compared.
        source: The norm's source and whom it applies to, or else the measurement's source.
    """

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
    grade: Grade
    reason: str
    has_norm: bool

    @property
    def marked_meaning(self) -> str:
        """The meaning, with the sign of a stand-in if it has one."""
        return self.meaning + f" {STAND_IN}" * bool(self.stand_in)


def analysis_rows(
    measurements: Sequence[Measured], schema: Schema, patient: Person | None = None
) -> list[AnalysisRow]:
    """Return a row for each measurement that reports show, grouped by analysis."""
    shown = (it for it in schema.measurements if not it.benchmark_only)
    rows = list(map(row_of, assess(shown, measurements, patient).values()))
    order = list(dict.fromkeys(row.analysis for row in rows))
    return sorted(rows, key=lambda row: order.index(row.analysis))


def row_of(it: Assessment) -> AnalysisRow:
    """Put a value and its comparison into words."""
    definition, measured, norm = it.definition, it.measured, it.norm
    interval = measured.interval or ()
    ends = [norm.deviation(end) for end in interval] if norm and it.value is not None else []
    low, high = ends or (None, None)
    words, reason = _why_not_compared(it) or (_reading(it), "")
    return AnalysisRow(
        analysis=definition.heading,
        name=definition.name,
        meaning=definition.title,
        value=with_unit(measured.value, measured.unit),
        interval=" to ".join(number(end, measured.unit) for end in interval),
        norm=norm_in_words(norm) if norm else "none",
        deviation=it.deviation,
        deviation_interval=None if low is None or high is None else (low, high),
        reading=words,
        source=source_of(norm) if norm else definition.source,
        stand_in=definition.stand_in,
        grade=reading.grade if (reading := it.reading) else Grade.NONE,
        reason=reason,
        has_norm=norm is not None,
    )


def norm_in_words(norm: Norm) -> str:
    """Write a norm's figures, with the mark of an unchecked one."""
    if norm.sd:
        text = f"{norm.ideal:g} ± {norm.sd:g}"
    elif norm.normal:
        text = "{:g} to {:g}".format(*norm.normal)
    else:
        text = f"about {norm.ideal:g}"
    return text if norm.checked else f"{text} {UNCHECKED}"


def source_of(norm: Norm) -> str:
    """Say where a patient's norm comes from, whom it holds for, and how it was scaled."""
    parts = [norm.source or "no source given", norm.sex]
    if norm.ages:
        first, last = norm.ages
        if last is None:
            parts.append(f"from {first:g} years")
        else:
            parts.append(f"at {first:g} years" if first == last else f"{first:g} to {last:g} years")
    if norm.by not in ("", AGE):
        parts.append(f"for this {norm.by}")
    if percent := 100 * ((norm.enlargement or 1) - 1):
        parts.append(f"less its enlargement of {percent:.0f} %")
    return ", ".join(filter(None, parts))


def measurement_table(
    measurements: Sequence[Measured], schema: Schema, patient: Person | None = None
) -> str:
    """Return a Markdown table of each value beside its norm, without the columns that are empty."""
    titles = "meaning", "value", "90 % interval", "norm", "class", "source", "deviation"
    table = [("measurement", *titles)]
    for row in analysis_rows(measurements, schema, patient):
        deviation = "" if row.deviation is None else f"{row.deviation:+.1f} SD"
        about = row.name, row.marked_meaning, row.value, row.interval, row.norm
        table.append((*about, row.reason or row.reading, row.source, deviation))
    filled = [column for column in zip(*table, strict=True) if any(column[1:])]
    header, *rows = zip(*filled, strict=True)
    return markdown_table(header, rows)


def _why_not_compared(it: Assessment) -> tuple[str, str] | None:
    """Return the reason in short and in full."""
    if it.measured.withheld:
        return "withheld", f"withheld: {it.measured.withheld}"
    if it.measured.value is None:
        return "no spacing", "no spacing"
    if it.measured.enlarged:
        return NOT_LIFE_SIZE, NOT_LIFE_SIZE
    if it.norm is None and it.reading is None:
        return "", "" if code_of(it.why_no_norm) == "no_norm" else it.why_no_norm
    return None


def _reading(it: Assessment) -> str:
    definition = it.definition
    if (reading := it.reading) is None:
        return _distance_from_the_goal(it)
    sides = Side.LOW, Side.HIGH, Side.NEGATIVE, Side.ZERO
    words = dict(zip(sides, (*definition.words, *(definition.signs or ())), strict=False))
    qualifiers = {
        Grade.SLIGHT: "tendency to " if definition.tendency else "slightly ",
        Grade.BORDERLINE: "borderline ",
    }
    text = qualifiers.get(reading.grade, "") + words.get(reading.side, "usual")
    text = f"{text} for {it.norm.by}" if it.norm and it.norm.by not in ("", AGE) else text
    return text + " (?)" * reading.is_uncertain


def _distance_from_the_goal(it: Assessment) -> str:
    if it.value is None or it.norm is None or it.norm.ideal is None:
        return ""
    distance = float(number(it.value, unit := it.definition.unit)) - it.norm.ideal
    side = "more" if distance > 0 else "less"
    return f"{with_unit(abs(distance), unit)} {side}" if distance else "equal"
