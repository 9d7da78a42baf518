"""Scores and measurements as Markdown tables."""

from collections.abc import Sequence

from cjl_mm.anatomy import Measured, Schema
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


def agreement_table(agreement: dict[str, dict[str, float]]) -> str:
    """Return a table of each measurement's error and classification rate."""
    formats = dict(films="{:.0f}", MAE="{:.2f}", classification_rate="{:.1f}")
    rows = [
        [
            name,
            *(form.format(figures[key]) if key in figures else "" for key, form in formats.items()),
        ]
        for name, figures in agreement.items()
    ]
    return markdown_table(["measurement", "films", "mean absolute error", "classification %"], rows)


def measurement_rows(measurements: Sequence[Measured], schema: Schema) -> list[list[str]]:
    """Return a header, then each value beside its norm, grouped by source."""
    by_name = {measurement.name: measurement for measurement in measurements}
    sources = list(dict.fromkeys(measurement.source for measurement in schema.measurements))
    rows = [["measurement", "meaning", "value", "90 % interval", "norm", "class", "source"]]
    for definition in sorted(
        schema.measurements, key=lambda defined: sources.index(defined.source)
    ):
        if measured := by_name.get(definition.name):
            digits, unit = (
                (1 if measured.unit else 3),
                {"deg": "°", "mm": " mm"}.get(measured.unit, ""),
            )
            value = "no spacing" if measured.value is None else f"{measured.value:.{digits}f}{unit}"
            interval = " to ".join(f"{end:.{digits}f}" for end in measured.interval or ())
            norm = " to ".join(
                f"{end:g}" for end in definition.normal or [definition.ideal] if end is not None
            )
            category = f"{measured.category or ''}{'?' * measured.in_doubt}"
            rows.append(
                [
                    measured.name,
                    definition.title,
                    value,
                    interval,
                    norm,
                    category,
                    definition.source,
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
