"""Scores and measurements as Markdown tables."""

from collections.abc import Sequence

from cjl_mm.anatomy import Measured, Schema
from cjl_mm.reporting.table_formats import markdown_table
from cjl_mm.scoring import SDR_LIMITS_MM, Score


def score_tables(scores: Sequence[Score]) -> str:
    """One table at the stated spacing and one normalised, each if it has any figures."""
    tables = []
    for title, kind in (("mm at the stated spacing", "stated"), ("mm, normalised", "normalised")):
        header = [title, "films", "MRE ± SD", *(f"SDR {mm:g}" for mm in SDR_LIMITS_MM)]
        rows = [
            [
                each.group,
                str(each.films),
                f"{figures['MRE']:.2f} ± {figures['SD']:.2f}",
                *(f"{figures[f'SDR@{mm:g}']:.1f}" for mm in SDR_LIMITS_MM),
            ]
            for each in scores
            if (figures := getattr(each, kind))
        ]
        if rows:
            tables.append(markdown_table(header, rows))
    return "\n\n".join(tables)


def agreement_table(agreement: dict[str, dict[str, float]]) -> str:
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
    """The header, then the values against their norms, grouped by source."""
    by_name = {each.name: each for each in measurements}
    sources = list(dict.fromkeys(each.source for each in schema.measurements))
    rows = [["measurement", "meaning", "value", "90 % interval", "norm", "class", "source"]]
    for definition in sorted(schema.measurements, key=lambda each: sources.index(each.source)):
        if each := by_name.get(definition.name):
            digits, unit = (1 if each.unit else 3), {"deg": "°", "mm": " mm"}.get(each.unit, "")
            value = "no spacing" if each.value is None else f"{each.value:.{digits}f}{unit}"
            interval = " to ".join(f"{end:.{digits}f}" for end in each.interval or ())
            norm = " to ".join(
                f"{end:g}" for end in definition.normal or [definition.ideal] if end is not None
            )
            category = f"{each.category or ''}{'?' * each.in_doubt}"
            rows.append(
                [each.name, definition.title, value, interval, norm, category, definition.source]
            )
    return rows


def measurement_table(measurements: Sequence[Measured], schema: Schema) -> str:
    filled = [
        column
        for column in zip(*measurement_rows(measurements, schema), strict=True)
        if any(column[1:])
    ]
    header, *rows = zip(*filled, strict=True)
    return markdown_table(header, rows)
