"""A table that gives each film its own pixel spacing."""

import math
import re
from pathlib import Path
from typing import Any

from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.io.tables.films import FILM, FOLDER, RowsByFilm, describes_films
from cjl_mm.io.tables.sheets import read_sheets
from cjl_mm.io.tables.table import Column, Layout, Row, Table, find_table

_SPACING = (
    r".*(spacing|pixel (size|width|height)|resolution|scale|\b[dp]pi\b"
    r"|mm (per )?(px|pix)|(px|pixels?) (per )?[cm]m).*"
)
_DOWN = r"(?=.*(\b|spacing|size)(y|rows?|height)\b)"
_LAYOUT = Layout(
    {
        "folder": FOLDER,
        "spacing y": Column((_DOWN + _SPACING,), "number", "mm"),
        "spacing": Column((_SPACING,), "number", "mm"),
        "image": Column((*FILM.titles, ".*(film|ceph|file|image|path).*", ".*name.*", ".*id")),
    },
    describes_films,
    "image,spacing",
)
# By a column's title: its numbers' factor and power, which give millimetres to a pixel.
_UNITS = {
    r"[dp]pi|(px|pixels?|dots)\W*(per|/)\W*in": (25.4, -1),
    r"(px|pixels?)[\W_]*(per|/)[\W_]*mm": (1, -1),
    r"(px|pixels?)[\W_]*(per|/)[\W_]*cm": (10, -1),
    r"[µμ]m|(\b|_)um\b|micro": (0.001, 1),
    r"(\b|_)cm\b": (10, 1),
}


class SpacingTable:
    """Millimetres to a pixel for each film, from a table of films and spacings.

    A film is named by its file, with or without the extension, and with any of its folders.

    Attributes:
        rows: By the ``name_parts`` of a film: its row's origin, and the row's spacing, or None
            if the row is empty or faulty.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.by_film = RowsByFilm(_read(path).rows)
        self.rows: dict[tuple[str, ...], tuple[str, float | tuple[float, float] | None]] = {}
        for name, rows in self.by_film.by_name.items():
            try:
                self.rows[name] = rows[0].origin, _agreed_spacing(rows)
            except LabelError:  # it is named when its film is asked for
                self.rows[name] = rows[0].origin, None

    def of(self, film: Path, shown_as: str = "") -> float | tuple[float, float]:
        """Return the spacing of the row that names the film most fully, or raise ``FilmError``."""
        try:
            spacing = _agreed_spacing(rows := self.by_film.of(film, shown_as))
        except LabelError as error:
            raise FilmError(f"{film}: {error}") from error
        if spacing is None:
            remark = "" if rows else self.by_film.about_a_namesake(film)
            raise FilmError(f"{film}: {self.path} gives it no spacing{remark}; add a row for it")
        return spacing


def _agreed_spacing(rows: list[Row]) -> float | tuple[float, float] | None:
    if not (spacings := {it: row for row in rows if (it := spacing_in(row, row.values()))}):
        return None
    (x, y), *others = spacings
    if others:
        raise LabelError(f"{spacings[others[0]].origin}: is a second spacing; keep one")
    return x if x == y else (x, y)


def spacing_in(row: Row, values: dict[str, Any]) -> tuple[float, float] | None:
    """Return a pixel's width and height in millimetres, from ``spacing`` and ``spacing y``."""
    sides = []
    for field in ("spacing", "spacing y"):
        if math.isnan(value := values.get(field, math.nan)):
            continue
        if not 0 < value < math.inf:
            raise LabelError(f"{row.origin}: {value:g} is not a spacing; give one such as 0.1")
        units = (_UNITS[it] for it in _UNITS if re.search(it, row.table.titles[field], re.I))
        factor, power = next(units, (1, 1))
        sides.append(round(factor * value**power, 9))
    return (sides[0], sides[-1]) if sides else None


def _read(path: Path) -> Table:
    """Read the table under its header, or else as a column of films and one of spacings."""
    sheets = read_sheets(path)
    if table := find_table(sheets, _LAYOUT):
        return table
    for sheet in (it for it in sheets if it.lines):
        line, cells = sheet.lines[0]
        filled = [cell for cell in cells if cell]
        if len(filled) == 2 and re.fullmatch(r"[\d.,]+", filled[1]):
            titles = iter(("image", "spacing"))
            return Table(sheet, _LAYOUT, (line, [it and next(titles) for it in cells]), sheet.lines)
    raise LabelError(f"{path}: no spacings found; give a table with the header {_LAYOUT.example}")
