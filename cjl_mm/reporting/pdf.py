"""An A4 report: the tracing, and then each analysis with its deviation chart."""

import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cjl_mm.anatomy import USUAL, Schema
from cjl_mm.io import CORRECTED, Result, atomic_path
from cjl_mm.reporting.tables import LEGEND, AnalysisRow, analysis_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARGIN = 0.06  # positions are shares of the page
NOT_A_DEVICE = (
    "Research software, not a medical device. Check every landmark before you rely on a value."
)

_TOP, _LINE, _LINES = 0.925, 0.0155, 53
_COLUMNS = dict(  # each one's position and alignment
    measurement=(MARGIN, "left"),
    meaning=(0.215, "left"),
    value=(0.525, "right"),
    norm=(0.62, "right"),
    SD=(0.675, "right"),
    reading=(0.685, "left"),
)
_CHART_LEFT, _CHART_WIDTH, _CHART_SDS = 0.77, 0.17, 3.4
_COLOURS = "#2a7f62", "#c77700", "#c0392b"  # within one SD, within two, and beyond

Analysis = list[AnalysisRow]


def write_report(path: Path, overlay: np.ndarray, result: Result, schema: Schema) -> None:
    """Write a PDF with the overlay, the warnings, and each value beside its norm."""
    rows = analysis_rows(result.measurements, schema)
    pages = [_tracing_page(overlay, result), *map(_analysis_page, _paginated(rows))]
    for position, page in enumerate(pages, start=1):
        name = textwrap.shorten(result.image or "an array", 70, break_long_words=True)
        write_text(page, 1 - MARGIN, 0.968, f"{name} · {position} of {len(pages)}", ha="right")
        title = "Cephalometric analysis" if schema.is_cephalometric else "Landmarks"
        write_text(page, MARGIN, 0.97, title, size=13, weight="bold")
        write_text(page, MARGIN, 0.03, NOT_A_DEVICE, size=7)
    save_pages(path, pages, result.image_sha256)


def _tracing_page(overlay: np.ndarray, result: Result) -> "Figure":
    page = new_page()
    picture = page.add_axes((MARGIN, 0.28, 1 - 2 * MARGIN, 0.655), anchor="N")
    picture.imshow(overlay, interpolation="none")
    picture.set_axis_off()
    notes = "\n".join(textwrap.fill(note, 115) for note in _notes(result))
    write_text(page, MARGIN, 0.265, notes, linespacing=1.6)
    return page


def _notes(result: Result) -> list[str]:
    spacing = "unknown"
    if result.spacing_mm:
        x, y = result.spacing_mm
        spacing = f"{x:.4g} × {y:.4g} mm, from {result.spacing_source}"
    flagged = ", ".join(point.name for point in result.landmarks if point.review and point.seen)
    corrected = ", ".join(point.name for point in result.landmarks if point.origin == CORRECTED)
    return [
        f"Film: {result.image or 'an array'} ({result.width} × {result.height})",
        f"Pixel spacing: {spacing}",
        f"Model: {result.model}",
        f"Placed by a person: {corrected or 'none'}",
        "Marked as reviewed" if result.reviewed else f"Flagged for review: {flagged or 'none'}",
        *(f"Warning: {warning}" for warning in result.warnings),
    ]


def _paginated(rows: Sequence[AnalysisRow]) -> list[list[Analysis]]:
    """Share the analyses out over pages. Only one that is longer than a page is split."""
    pages: list[list[Analysis]] = []
    room = 0
    for _, group in groupby(rows, key=lambda row: row.analysis):
        analysis = list(group)
        for part in (analysis[at : at + _LINES - 1] for at in range(0, len(analysis), _LINES - 1)):
            if len(part) + 1 > room:
                pages.append([])
                room = _LINES
            pages[-1].append(part)
            room -= len(part) + 1
    return pages


def _analysis_page(analyses: list[Analysis]) -> "Figure":
    page, lines = new_page(), {}
    for title, (x, side) in _COLUMNS.items():
        write_text(page, x, _TOP + _LINE, title, 6.5, ha=side, va="center", color="0.35")
    line = 0
    for analysis in analyses:
        sources = "; ".join(dict.fromkeys(row.source for row in analysis))
        y = _TOP - line * _LINE
        write_text(page, MARGIN, y, analysis[0].analysis, 8, va="center", weight="bold")
        write_text(page, _COLUMNS["meaning"][0], y, sources, 6, va="center", color="0.35")
        for line_of_row, row in enumerate(analysis, start=line + 1):
            _write_row(page, _TOP - line_of_row * _LINE, row)
            lines[line_of_row] = row
        line += len(analysis) + 1
    _draw_chart(page, lines, line)
    stand_ins = "; ".join(dict.fromkeys(row.stand_in for row in lines.values() if row.stand_in))
    legend = f"{LEGEND} {stand_ins and f'Here: {stand_ins}.'} Bars are 90 % intervals."
    write_text(page, MARGIN, 0.045, textwrap.fill(legend, 165), 6, va="bottom")
    return page


def _write_row(page: "Figure", y: float, row: AnalysisRow) -> None:
    deviation = "" if row.deviation is None else f"{row.deviation:+.1f}"
    reading = textwrap.shorten(row.reading, 60, placeholder=" …")
    cells = row.name, row.meaning, row.value, row.norm, deviation, reading
    is_unusual = row.deviation is not None and row.reading != USUAL
    for (column, (x, side)), cell in zip(_COLUMNS.items(), cells, strict=True):
        weight = "bold" if is_unusual and column == "value" else "normal"
        write_text(page, x, y, cell, 6.5, ha=side, va="center", weight=weight)


def _draw_chart(page: "Figure", rows: dict[int, AnalysisRow], lines: int) -> None:
    """Draw each deviation beside its row, over bands of one and of two standard deviations."""
    chart = page.add_axes((_CHART_LEFT, _TOP - (lines - 0.5) * _LINE, _CHART_WIDTH, lines * _LINE))
    chart.set(xlim=(-_CHART_SDS, _CHART_SDS), ylim=(lines - 0.5, -0.5), yticks=[], frame_on=False)
    chart.set_xticks(range(-3, 4), ["−3", "−2", "−1", "norm", "+1", "+2", "+3"], size=6)
    chart.tick_params(labeltop=True, labelbottom=False, length=0)
    known = {line: row.deviation for line, row in rows.items() if row.deviation is not None}
    if not known:
        return
    for reach, shade in ((2, "#f4efe2"), (1, "#d9ebe1")):
        chart.barh(list(known), 2 * reach, 1, -reach, color=shade)
    limit = _CHART_SDS - 0.15
    for line, deviation in known.items():
        colour = _COLOURS[(abs(deviation) > 1) + (abs(deviation) > 2)]
        if interval := rows[line].deviation_interval:
            chart.plot(np.clip(interval, -limit, limit), (line, line), color=colour, linewidth=0.7)
        marker = "o" if abs(deviation) <= limit else "<>"[deviation > 0]
        chart.plot(np.clip(deviation, -limit, limit), line, marker, color=colour, markersize=3.5)


def new_page() -> "Figure":
    """Return an empty page."""
    from matplotlib.figure import Figure  # it is slow to import, and most runs write no PDF

    return Figure(figsize=(8.27, 11.69))


def write_text(
    page: "Figure", x: float, y: float, text: str, size: float = 8, **style: Any
) -> None:
    """Write text that hangs from a position. Dollar signs in it make no formula."""
    page.text(x, y, printable(text), size=size, parse_math=False, **{"va": "top", **style})


def printable(text: str) -> str:
    """Replace what is no character, as in the name of a file from another system."""
    return text.encode(errors="replace").decode()


def save_pages(path: Path, pages: Iterable["Figure"], keywords: str | None = None) -> None:
    """Write a PDF, whole or not at all."""
    from matplotlib.backends.backend_pdf import PdfPages

    with (
        atomic_path(path) as partial,
        ignoring_missing_glyphs(),
        PdfPages(partial, metadata=dict(Keywords=keywords)) as document,
    ):
        for page in pages:
            document.savefig(page)


@contextmanager
def ignoring_missing_glyphs() -> Iterator[None]:
    """Silence matplotlib about a name in a script that its font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
