"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from pathlib import Path

from cjl_mm.io import write_atomically


class CsvTable:
    """A table whose text stays text in a spreadsheet, even where it starts like a formula."""

    def __init__(self, *columns: str) -> None:
        self._text = io.StringIO()
        self._writer = csv.writer(self._text)
        self.add(*columns)

    def add(self, *cells: object) -> None:
        """Append a row."""
        self._writer.writerow(map(_cell, cells))

    def save(self, path: Path) -> None:
        """Write the table, whole or not at all."""
        write_atomically(path, self._text.getvalue().encode(errors="replace"))


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
