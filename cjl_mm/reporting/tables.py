"""Plain-text tables, valid as Markdown."""

from collections.abc import Sequence

from cjl_mm.anatomy.errors import SDR_LIMITS_MM
from cjl_mm.anatomy.scoring import Score


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is flush left, the others flush right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(map(line, [header, rule, *rows]))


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
