"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cjl_mm.io import atomic_file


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
    with table_writer(path) as write:
        write(rows)


@contextmanager
def table_writer(path: Path) -> Iterator[Callable[[Iterable[Iterable[object]]], None]]:
    """Yield a function that appends rows. The table takes the place of ``path`` at the end."""
    with atomic_file(path, "w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        yield lambda rows: writer.writerows(map(_cell, cells) for cells in rows)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
