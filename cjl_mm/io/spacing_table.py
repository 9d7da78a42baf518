"""A table that gives each film its own pixel spacing."""

import math
import re
import unicodedata
from pathlib import Path

from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.io.text import NumberReader, Row, read_rows, read_text, within_limits

# In order of preference, since a sheet may have both a film's name and a patient's.
_FILM_TITLES = (r"^(file|image)\W?_?(name|path|id)?$|path", "film|ceph", "file|image", "name|id")
_SPACING_TITLES = ("spacing|pixel.?size", r"mm\W*(per)?\W*(px|pix)|resolution|scale")
_NUMBER = re.compile(r"[\d.,]+")


class SpacingTable:
    """Millimetres to a pixel for each film, from a table of films and spacings.

    A film is named by its file, with or without the extension, and with any of its folders.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with within_limits(path):
            rows, decimal_mark = read_rows(read_text(path))
        film_at, spacing_at, body = _layout(path, rows)
        body = [(line, cells + [""] * (1 + max(film_at, spacing_at))) for line, cells in body]
        number = NumberReader((cells[spacing_at] for _, cells in body), decimal_mark)
        self._spacings: dict[tuple[str, ...], float] = {}
        for line, cells in body:
            origin = f"{path}, line {line}"
            if math.isnan(spacing := number(cells[spacing_at].removesuffix("mm"), origin)):
                continue
            if not 0 < spacing < math.inf:
                raise LabelError(f"{origin}: {spacing:g} is not a spacing; give one such as 0.1")
            name = _parts(cells[film_at].removeprefix("'"))
            if self._spacings.setdefault(name, spacing) != spacing:
                raise LabelError(f"{origin}: {cells[film_at]} has a second spacing; keep one")

    def of(self, film: Path) -> float:
        """Return the spacing of the row that names the film most fully, or raise ``FilmError``."""
        spellings = _parts(str(film.absolute())), _parts(str(film.absolute().with_suffix("")))
        for start in range(len(spellings[0])):
            for parts in spellings:
                if parts[start:] in self._spacings:
                    return self._spacings[parts[start:]]
        raise FilmError(f"{film}: {self.path} gives it no spacing; add a row for it")


def _layout(path: Path, rows: list[Row]) -> tuple[int, int, list[Row]]:
    """Return the columns of the films and of their spacings, and the rows below any header."""
    for position, (_, cells) in enumerate(rows[:20]):
        spacing_at = _column(cells, _SPACING_TITLES)
        others = ["" if at == spacing_at else cell for at, cell in enumerate(cells)]
        if spacing_at is not None and (film_at := _column(others, _FILM_TITLES)) is not None:
            return film_at, spacing_at, [row for row in rows[position + 1 :] if row[1] != cells]
        filled = [at for at, cell in enumerate(cells) if cell]
        if len(filled) == 2 and _NUMBER.fullmatch(cells[filled[1]]) and position == 0:
            return filled[0], filled[1], rows
    raise LabelError(f"{path}: no spacings found; give a table with the header image,spacing")


def _column(cells: list[str], titles: tuple[str, ...]) -> int | None:
    found = (
        at for title in titles for at, cell in enumerate(cells) if re.search(title, cell, re.I)
    )
    return next(found, None)


def _parts(path: str) -> tuple[str, ...]:
    folded = unicodedata.normalize("NFC", path).casefold()
    return tuple(part for part in re.split(r"[/\\]", folded) if part not in ("", "."))
