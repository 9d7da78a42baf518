"""The files of ``cjl compare``: two tracings over each other, and the changes between them."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cjl_mm.anatomy import Schema
from cjl_mm.findings import Superimposition
from cjl_mm.imaging import Ellipse
from cjl_mm.io import write_atomically
from cjl_mm.notices import in_a_report
from cjl_mm.reporting.changes import (
    HEADER,
    cells,
    changes_by_analysis,
    is_real,
    schema_of_both,
    verdict,
)
from cjl_mm.reporting.overlay import draw_line, fill_shape, write_png
from cjl_mm.reporting.report_header import patient_lines, review_line, scale_line
from cjl_mm.reporting.tables import write_rows
from cjl_mm.reporting.tracing import Tracing, tracing_of

_COLOURS = (0, 0, 0), (214, 39, 40)  # before and after, as orthodontists draw them
_PLANE = (200, 200, 200)
_PIXELS_A_MM = 7
_CAPTION_HEIGHT = 70  # pixels
_FILM_COLUMNS = "before_image", "after_image"


def write_comparison(
    folder: Path,
    laid: Superimposition | Sequence[Superimposition],
    schema: Schema,
    analyses: Collection[str] | None = None,
) -> None:
    """Write ``superimposition.pdf`` and ``.png``, ``changes.csv`` and ``movements.csv``.

    ``laid`` is one way to superimpose two films, or several. The PDF shows the changes of some
    ``analyses``, by default of all.
    """
    ways = [laid] if isinstance(laid, Superimposition) else laid
    pdf, picture = comparison_pdf(ways, schema, analyses), _picture(ways, schema)
    changes, movements = list(_change_rows(ways[0], schema)), list(_movement_rows(ways))
    write_atomically(folder / "superimposition.pdf", pdf)
    write_png(folder / "superimposition.png", picture)
    write_rows(folder / "changes.csv", changes)
    write_rows(folder / "movements.csv", movements)


def comparison_pdf(
    ways: Sequence[Superimposition], schema: Schema, analyses: Collection[str] | None = None
) -> bytes:
    """Return a PDF with the ways to superimpose two films side by side, and then the changes."""
    from cjl_mm.reporting import pdf  # it is slow to import

    laid, is_alone = ways[0], len(ways) == 1
    title = f"Superimposition on the {_name(laid)}" if is_alone else "Superimpositions"
    document = pdf.Document(title, laid.results[1], starts_in_landscape=not is_alone)
    columns = [
        {
            **patient_lines(result.patient_details),
            when: result.image or "an array",
            "Landmarks": review_line(result),
            "Scale": scale_line(result),
        }
        for when, result in zip(("Before, black", "After, red"), laid.results, strict=True)
    ]
    pairs = zip(*(column.items() for column in columns), strict=True)
    document.details([[*left, *right] for left, right in pairs], (20, 70, 20, 70))
    document.warnings(list(map(in_a_report, laid.warnings)))
    panels = {
        title: list(zip(tracings, _COLOURS, strict=True))
        for title, tracings in _panels(ways, schema).items()
    }
    document.tracings(panels, _is_life_size(laid), "The outlines are traced by software.", foot=0)

    document.add_page("portrait")
    for analysis, changes in changes_by_analysis(laid, schema, analyses).items():
        rows = [[analysis, *HEADER[1:]], *map(cells, changes)]
        if document.will_page_break(min(5.2 * len(rows), 120)):
            document.add_page()
        changed = [at for at, change in enumerate(changes, 1) if is_real(change)]
        styles = {(at, column): pdf.BOLD for at in changed for column in (0, 3, 5)}
        alignments = "LEFT", *["RIGHT"] * 4, "LEFT"
        document.grid(rows, (50, 21, 21, 21, 21, 46), styles, True, text_align=alignments)
    return bytes(document.output())


def _name(laid: Superimposition) -> str:
    return laid.registration.name.replace("-", " ")


def _is_life_size(laid: Superimposition) -> bool:
    return all(result.life_size for result in laid.results)


def _panels(ways: Sequence[Superimposition], schema: Schema) -> dict[str, list[Tracing]]:
    """Return both tracings of each way by its title. Beside others, a way shows only its region."""
    panels = {}
    for laid in ways:
        (start, end), shown = laid.registration.line, laid.registration.shows * (len(ways) > 1)
        films = zip(laid.results, laid.matrices, strict=True)
        title = f"{_name(laid).capitalize()}. Along {start}–{end}, at {start}."
        panels[title] = [tracing_of(result, schema, matrix, shown) for result, matrix in films]
    return panels


def _change_rows(laid: Superimposition, schema: Schema) -> Iterator[tuple[object, ...]]:
    titles = {it.name: it.title for it in schema_of_both(*laid.results, schema).measurements}
    films = [result.image for result in laid.results]
    yield (
        *("measurement", "meaning", "unit", "before", "after", "change", "margin", "verdict"),
        *_FILM_COLUMNS,
    )
    for it in laid.changes:
        old, new, change, margin = it
        values = old.value, new.value, *_rounded(change, margin)
        yield old.name, titles.get(old.name), old.unit, *values, verdict(it), *films


def _movement_rows(ways: Sequence[Superimposition]) -> Iterator[tuple[object, ...]]:
    axes = "forward_mm", "down_mm", "forward_margin_mm", "down_margin_mm"
    yield "landmark", *axes, "unit", "registration", *_FILM_COLUMNS
    for laid in ways:
        unit = "mm" if _is_life_size(laid) else "normalised mm"
        about = unit, laid.registration.name, *(result.image for result in laid.results)
        yield from ((name, *_rounded(*mm), *about) for name, *mm in laid.movements)


def _rounded(*values: float | None) -> list[float | None]:
    return [None if value is None else round(value, 3) + 0 for value in values]


def _picture(ways: Sequence[Superimposition], schema: Schema) -> np.ndarray:
    """Draw the panels side by side on white, under their titles and the films' names."""
    panels = {title: _drawn(tracings) for title, tracings in _panels(ways, schema).items()}
    width = sum(it.shape[1] for it in panels.values())
    height = _CAPTION_HEIGHT + max(len(it) for it in panels.values())
    picture = Image.new("RGB", (width, height), "white")
    pen, font, left = ImageDraw.Draw(picture), ImageFont.load_default(16), 0
    for line, (result, colour) in enumerate(zip(ways[0].results, _COLOURS, strict=True)):
        pen.text((8, 4 + 20 * line), result.image or "an array", colour, font)
    for title, panel in panels.items():
        picture.paste(Image.fromarray(panel), (left, _CAPTION_HEIGHT))
        pen.text((left + 8, _CAPTION_HEIGHT - 22), title.replace("–", "-"), "black", font)
        left += panel.shape[1]
    return np.asarray(picture)


def _drawn(tracings: Sequence[Tracing]) -> np.ndarray:
    lines = (it for own in tracings for it in (*own.outlines, *own.teeth, *own.landmarks.values()))
    points = np.vstack(list(lines))
    corner = points.min(axis=0) - 8
    zoom = min(_PIXELS_A_MM, 2000 / np.ptp(points))
    width, height = np.ceil(zoom * (points.max(axis=0) + 8 - corner)).astype(int)
    picture = np.full((height, width, 3), 255, np.uint8)
    dot = 3.5 * Ellipse(1, 1, 0).outline(16)
    for tracing, colour in zip(tracings, _COLOURS, strict=True):
        for line in tracing.planes:
            draw_line(picture, zoom * (line - corner), _PLANE)
        for line in tracing.teeth:
            draw_line(picture, zoom * (line - corner), colour)
        for line in tracing.outlines:
            draw_line(picture, zoom * (line - corner), colour, pen=2)
        for point in tracing.landmarks.values():
            fill_shape(picture, zoom * (point - corner) + dot, colour)
    return picture
