"""The files of ``cjl compare``: two tracings over each other, and the changes between them."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cjl_mm.anatomy import Schema, line_ends
from cjl_mm.findings import Change, Superimposition, points_in
from cjl_mm.imaging import transform_points
from cjl_mm.io import Result, atomic_path
from cjl_mm.reporting.overlay import planes_of
from cjl_mm.reporting.pdf import (
    MARGIN,
    NOT_A_DEVICE,
    ignoring_missing_glyphs,
    new_page,
    printable,
    save_pages,
    write_text,
)
from cjl_mm.reporting.tables import markdown_table, number, with_unit, write_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOURS = dict(before="black", after="#d62728")  # as orthodontists draw them
_HEADER = "measurement", "before", "after", "change", "± (90 %)", "verdict"
_POSITIONS = 0.06, 0.42, 0.53, 0.64, 0.74, 0.77


def write_comparison(folder: Path, laid: Superimposition, schema: Schema) -> None:
    """Write ``superimposition.pdf`` and ``.png``, ``changes.csv`` and ``movements.csv``."""
    picture = _picture_page(laid, schema)
    save_pages(folder / "superimposition.pdf", [picture, _table_page(_cells(laid, schema))])
    with atomic_path(folder / "superimposition.png") as partial, ignoring_missing_glyphs():
        picture.savefig(partial, dpi=130)
    titles = {measurement.name: measurement.title for measurement in schema.measurements}
    changes = [
        (
            old.name,
            titles[old.name],
            old.unit,
            old.value,
            new.value,
            *_rounded(change, margin),
            _verdict(it),
        )
        for it in laid.changes
        for old, new, change, margin in [it]
    ]
    header = "measurement", "meaning", "unit", "before", "after", "change", "margin", "verdict"
    write_rows(folder / "changes.csv", [header, *changes])
    axes = "landmark", "forward_mm", "down_mm", "forward_margin_mm", "down_margin_mm"
    write_rows(
        folder / "movements.csv", [axes, *((name, *_rounded(*mm)) for name, *mm in laid.movements)]
    )


def change_table(laid: Superimposition, schema: Schema) -> str:
    """Return a Markdown table of each measurement's change beside its uncertainty."""
    return markdown_table(_HEADER, _cells(laid, schema))


def _cells(laid: Superimposition, schema: Schema) -> list[list[str]]:
    shown = {it.name for it in schema.measurements if not it.benchmark_only}
    return [
        [
            it.before.name,
            *(with_unit(measured.value, measured.unit) for measured in (it.before, it.after)),
            with_unit(it.change, it.before.unit, "+"),
            "" if it.margin is None else number(it.margin, it.before.unit),
            _verdict(it),
        ]
        for it in laid.changes
        if it.before.name in shown
    ]


def _verdict(change: Change) -> str:
    if change.change is None or change.margin is None:
        is_enlarged = change.before.enlarged or change.after.enlarged
        unscaled = "not life size" if is_enlarged else "no spacing"
        return change.before.withheld or change.after.withheld or unscaled
    return "changed" if abs(change.change) > change.margin else "within the error"


def _rounded(*values: float | None) -> list[float | None]:
    return [None if value is None else round(value, 3) + 0 for value in values]


def _picture_page(laid: Superimposition, schema: Schema) -> "Figure":
    page, (start, end) = new_page(), laid.registration.line
    title = f"Superimposition on the {laid.registration.name.replace('-', ' ')}"
    write_text(page, MARGIN, 0.97, title, size=13, weight="bold")
    notes = [
        f"Along {start}–{end}, at {start}. Axes are in millimetres.",
        *(f"Warning: {it}" for it in laid.warnings),
    ]
    write_text(page, MARGIN, 0.945, "\n".join(textwrap.fill(note, 115) for note in notes))
    write_text(page, MARGIN, 0.03, NOT_A_DEVICE, size=7)
    plot = page.add_axes((0.09, 0.08, 0.85, 0.8), aspect="equal", anchor="N")
    first = points_in(laid.results[0], schema)
    origin, _ = line_ends(laid.registration.line, lambda name: first[schema.index(name)])
    shift = np.eye(3)
    shift[:2, 2] = -transform_points(laid.matrices[0], origin)
    for when, result, matrix in zip(_COLOURS, laid.results, laid.matrices, strict=True):
        _draw_tracing(plot, result, shift @ matrix, schema, when)
    plot.invert_yaxis()
    plot.tick_params(labelsize=7)
    for text in plot.legend(loc="upper left", fontsize=8, frameon=False).get_texts():
        text.set_parse_math(False)
    return page


def _draw_tracing(
    plot: "Axes", result: Result, matrix: np.ndarray, schema: Schema, when: str
) -> None:
    colour = _COLOURS[when]
    for contour in result.contours:
        if contour.seen:
            plot.plot(*transform_points(matrix, contour.points).T, color=colour, linewidth=1.1)
    for ends in planes_of(result, schema).values():
        plot.plot(*transform_points(matrix, ends).T, color=colour, linewidth=0.4, alpha=0.6)
    seen = [point for point in result.landmarks if point.seen]
    placed = transform_points(matrix, [(point.x, point.y) for point in seen])
    plot.plot(
        *placed.T, ".", color=colour, markersize=4, label=printable(f"{when}: {result.image}")
    )
    for point, (x, y) in zip(seen, placed, strict=True) if when == "before" else ():
        plot.text(x + 1, y - 0.7, point.name, size=6, parse_math=False)


def _table_page(rows: list[list[str]]) -> "Figure":
    page = new_page()
    write_text(page, MARGIN, 0.97, "Changes", size=13, weight="bold")
    for line, row in enumerate([list(_HEADER), *rows]):
        y = 0.94 - line * min(0.9 / (len(rows) + 1), 0.016)
        weight = "bold" if not line or row[-1] == "changed" else "normal"
        for column, (x, cell) in enumerate(zip(_POSITIONS, row, strict=True)):
            write_text(
                page, x, y, cell, 6.5, weight=weight, ha="right" if 0 < column < 5 else "left"
            )
    return page
