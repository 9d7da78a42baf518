"""A table that gives each film its own pixel spacing."""

import math
import re
from pathlib import Path

from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.io.text import (
    NumberReader,
    Row,
    film_names,
    name_parts,
    read_rows,
    read_text,
    within_limits,
)

# In order of preference, since a sheet may have both a film's name and a patient's.
_FILM_TITLES = (r"^(file|image)\W?_?(name|path|id)?$|path", "film|ceph", "file|image", "name|id")
_SPACING_TITLE = re.compile(
    r"spacing|pixel.?size|resolution|scale|(\b|_)[dp]pi\b"
    r"|mm[\W_]*(per)?[\W_]*(px|pix)|(px|pixels?)[\W_]*(per|/)[\W_]*[cm]m",
    re.I,
)
_AXES = dict(x=r"(\b|_)(x|col(umn)?s?|width)(\b|_)", y=r"(\b|_)(y|rows?|height)(\b|_)")
# By a column's title: its numbers' factor and power, which give millimetres to a pixel.
_UNITS = {
    r"[dp]pi|(px|pixels?|dots)\W*(per|/)\W*in": (25.4, -1),
    r"(px|pixels?)[\W_]*(per|/)[\W_]*mm": (1, -1),
    r"(px|pixels?)[\W_]*(per|/)[\W_]*cm": (10, -1),
    r"[µμ]m|(\b|_)um\b|micro": (0.001, 1),
    r"(\b|_)cm\b": (10, 1),
}
_NUMBER = re.compile(r"[\d.,]+")


class SpacingTable:
    """Millimetres to a pixel for each film, from a table of films and spacings.

    A film is named by its file, with or without the extension, and with any of its folders.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with within_limits(path):
            rows, decimal_mark = read_rows(read_text(path))
        film_at, columns, body = _layout(path, rows)
        body = [(line, cells + [""] * (1 + max(film_at, *columns))) for line, cells in body]
        number = NumberReader((cells[at] for _, cells in body for at in columns), decimal_mark)
        self._spacings: dict[tuple[str, ...], float | tuple[float, float]] = {}
        for line, cells in body:
            origin = f"{path}, line {line}"
            stated = {at: number(cells[at].removesuffix("mm"), origin) for at in columns}
            if any(map(math.isnan, stated.values())):
                continue
            if wrong := [it for it in stated.values() if not 0 < it < math.inf]:
                raise LabelError(f"{origin}: {wrong[0]:g} is not a spacing; give one such as 0.1")
            x, *y = (in_millimetres(stated[at], title) for at, title in columns.items())
            spacing = (x, y[0]) if y and y[0] != x else x
            name = name_parts(cells[film_at].removeprefix("'"))
            if self._spacings.setdefault(name, spacing) != spacing:
                raise LabelError(f"{origin}: {cells[film_at]} has a second spacing; keep one")

    def of(self, film: Path) -> float | tuple[float, float]:
        """Return the spacing of the row that names the film most fully, or raise ``FilmError``."""
        for name in film_names(film):
            if name in self._spacings:
                return self._spacings[name]
        raise FilmError(f"{film}: {self.path} gives it no spacing; add a row for it")


def in_millimetres(value: float, title: str) -> float:
    """Return the millimetres to a pixel, given a number and its column's title with any unit."""
    units = (_UNITS[unit] for unit in _UNITS if re.search(unit, title, re.I))
    factor, power = next(units, (1, 1))
    return round(factor * value**power, 9)


def _layout(path: Path, rows: list[Row]) -> tuple[int, dict[int, str], list[Row]]:
    """Return the films' column, those of the spacing with their titles, and the rows below them."""
    for position, (line, cells) in enumerate(rows[:20]):
        columns = {at: cell for at, cell in enumerate(cells) if _SPACING_TITLE.search(cell)}
        others = ["" if at in columns else cell for at, cell in enumerate(cells)]
        if columns and (film_at := _column(others, _FILM_TITLES)) is not None:
            body = [row for row in rows[position + 1 :] if row[1] != cells]
            return film_at, _in_order_of_axes(columns, f"{path}, line {line}"), body
        filled = [at for at, cell in enumerate(cells) if cell]
        if len(filled) == 2 and _NUMBER.fullmatch(cells[filled[1]]) and position == 0:
            return filled[0], {filled[1]: ""}, rows
    raise LabelError(f"{path}: no spacings found; give a table with the header image,spacing")


def _in_order_of_axes(columns: dict[int, str], origin: str) -> dict[int, str]:
    """Return the one column of the spacing, or those of a pixel's width and of its height."""
    if len(columns) == 1:
        return columns
    axes = [[at for at in columns if re.search(axis, columns[at], re.I)] for axis in _AXES.values()]
    if len(columns) == 2 and sorted(axes) == [[at] for at in columns]:
        return {at: columns[at] for (at,) in axes}
    titles = " and ".join(map(repr, columns.values()))
    raise LabelError(f"{origin}: {titles} may each be the spacing; keep only the one that is")


def _column(cells: list[str], titles: tuple[str, ...]) -> int | None:
    found = (
        at for title in titles for at, cell in enumerate(cells) if re.search(title, cell, re.I)
    )
    return next(found, None)
