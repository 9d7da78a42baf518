"""Scores and measurements as Markdown tables."""

from collections.abc import Sequence

from cjl_mm.anatomy import Measured, Schema
from cjl_mm.reporting._analysis_rows import analysis_rows
from cjl_mm.reporting.table_formats import markdown_table
from cjl_mm.scoring import SDR_LIMITS_MM, Score


def score_tables(scores: Sequence[Score]) -> str:
    """Return a table at the stated spacing and a normalised one, each if it has any figures."""
    tables = []
    for title, kind in (("mm at the stated spacing", "stated"), ("mm, normalised", "normalised")):
        header = [title, "films", "MRE ± SD", *(f"SDR {mm:g}" for mm in SDR_LIMITS_MM)]
        rows = [
            [
                group.group,
                str(group.films),
                f"{figures['MRE']:.2f} ± {figures['SD']:.2f}",
                *(f"{figures[f'SDR@{mm:g}']:.1f}" for mm in SDR_LIMITS_MM),
            ]
            for group in scores
            if (figures := getattr(group, kind))
        ]
        if rows:
            tables.append(markdown_table(header, rows))
    return "\n\n".join(tables)


def agreement_table(agreement: dict[str, dict[str, float]], schema: Schema | None = None) -> str:
    """Return a table of how well each measurement agrees. A schema adds meanings and units."""
    formats = dict(
        films="{:.0f}", MAE="{:.2f}", classification_rate="{:.1f}", ICC="{:.3f}", Dahlberg="{:.2f}"
    )
    formats |= dict.fromkeys(("bias", "lower_limit", "upper_limit"), "{:+.2f}")
    header = ["measurement", "films", "mean absolute error", "classification %", "ICC", "Dahlberg"]
    header += ["bias", "lower limit", "upper limit", *(["unit", "meaning"] if schema else [])]
    about = {it.name: [it.unit, it.title] for it in schema.measurements} if schema else {}
    rows = [
        [
            name,
            *(form.format(figures[key]) if key in figures else "" for key, form in formats.items()),
            *about.get(name, ()),
        ]
        for name, figures in agreement.items()
    ]
    return markdown_table(header, rows)


def measurement_rows(measurements: Sequence[Measured], schema: Schema) -> list[list[str]]:
    """Return a header, then each value beside its norm, grouped by analysis."""
    rows = [
        ["measurement", "meaning", "value", "90 % interval", "norm", "class", "source", "deviation"]
    ]
    for row in analysis_rows(measurements, schema):
        deviation = "" if row.deviation is None else f"{row.deviation:+.1f} SD"
        rows.append(
            [
                row.name,
                row.meaning,
                row.value,
                row.interval,
                row.norm,
                row.reading,
                row.source,
                deviation,
            ]
        )
    return rows


def measurement_table(measurements: Sequence[Measured], schema: Schema) -> str:
    """Return a table of the measurements, without the columns that are empty."""
    filled = [
        column
        for column in zip(*measurement_rows(measurements, schema), strict=True)
        if any(column[1:])
    ]
    header, *rows = zip(*filled, strict=True)
    return markdown_table(header, rows)
