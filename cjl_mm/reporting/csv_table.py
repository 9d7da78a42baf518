"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from cjl_mm.io import write_atomically


class CsvTable:
    """A table whose text stays text in a spreadsheet, even where it starts like a formula."""

    def __init__(self, *columns: str) -> None:
        self._rows: list[tuple[object, ...]] = [columns]

    def add(self, *cells: object) -> None:
        """Append a row."""
        self._rows.append(cells)

    def save(self, path: Path) -> None:
        """Write the table, whole or not at all."""
        write_rows(path, self._rows)


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come, like those of a ``CsvTable``."""
    write_atomically(path, as_csv(rows))


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """Return rows as the lines of a CSV file."""
    csv.writer(text := io.StringIO(newline="")).writerows(map(_cell, cells) for cells in rows)
    return text.getvalue().encode(errors="replace")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
