"""Find a table's header by the columns that it declares, and read its rows by their types."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cjl_mm.exceptions import LabelError
from cjl_mm.io.tables.cells import DateReader, NumberReader
from cjl_mm.io.tables.sheets import Line, Sheet, read_sheets

_LINES_ABOVE_A_HEADER = 20
_SUM_OF_ROWS = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|sd):?", re.I)
_log = logging.getLogger(__name__)


class Column(NamedTuple):
    """The titles that a column may have, and the type of its cells.

    Each title is a pattern for the words of a header's cell, in lower case and without accents
    or punctuation, and its spaces are optional. A later title counts only if no earlier one is
    found. A number may be followed by its ``unit``.
    """

    titles: tuple[str, ...]
    type: Literal["text", "number", "date"] = "text"
    unit: str = ""


class Layout(NamedTuple):
    """A kind of table: its columns by field, and which fields make a line its header.

    Where titles hold names, as those of landmarks, ``other_column`` gives the field and
    the column of any other title. ``example`` is a header for messages. Every row has a ``key``.
    """

    columns: Mapping[str, Column]
    is_complete: Callable[[Set[str]], bool]
    example: str
    other_column: Callable[[str], tuple[str, Column] | None] = lambda title: None
    key: str = "image"

    def fields_in(self, header: Sequence[str]) -> dict[int, tuple[str, Column]]:
        """Return the field and the column of each cell of a line that is a title, from the left."""
        free = {at: _words(title) for at, title in enumerate(header) if title}
        found: dict[int, tuple[str, Column]] = {}
        for rank in range(max(len(column.titles) for column in self.columns.values())):
            for field, column in self.columns.items():
                if rank < len(column.titles) and (field, column) not in found.values():
                    pattern = re.compile(column.titles[rank].replace(" ", " ?"))
                    for at in [at for at, words in free.items() if pattern.fullmatch(words)]:
                        found[at] = field, column
                        del free[at]
        found |= {at: other for at in free if (other := self.other_column(header[at]))}
        return dict(sorted(found.items()))

    def is_a_header(self, cells: Sequence[str]) -> bool:
        """Tell whether a line has the titles that such a table needs."""
        return self.is_complete({field for field, _ in self.fields_in(cells).values()})


class Table:
    """The rows of ``body``, under a header that is understood.

    ``titles`` has each field's title as it was written, and ``unused`` the other titles.
    """

    def __init__(self, sheet: Sheet, layout: Layout, header: Line, body: Sequence[Line]) -> None:
        line, self.header = header
        self.sheet, self.origin = sheet, sheet.origin(line)
        self.positions: dict[str, int] = {}
        self.columns: dict[str, Column] = {}
        for at, (field, column) in layout.fields_in(self.header).items():
            if (first := self.positions.setdefault(field, at)) != at:
                raise LabelError(
                    f"{self.origin}: two columns, {self.header[first]!r} and "
                    f"{self.header[at]!r}, may be the {field}; remove or rename one"
                )
            self.columns[field] = column
        self.titles = {field: self.header[at] for field, at in self.positions.items()}
        self._known_titles = set(map(str.casefold, self.titles.values()))
        self.unused = [it for it in self.header if it and it not in self.titles.values()]
        rows = (Row(self, *it) for it in body if not self._repeats_the_header(it, layout))
        self.rows = [row for row in rows if not row.sums_up_films()]
        if self.rows:
            self._require_one_line_of_titles(self.rows[0], layout)
        self.number = NumberReader(self._cells_of("number"), sheet.decimal_mark)
        self.date = DateReader(self._cells_of("date"))

    def _repeats_the_header(self, line: Line, layout: Layout) -> bool:
        """Tell the header of a list that was pasted below, and refuse it if its columns differ."""
        number, cells = line
        if cells == self.header:
            return True
        if self._known_titles.isdisjoint(map(str.casefold, cells)) or not layout.is_a_header(cells):
            return False
        if {field: at for at, (field, _) in layout.fields_in(cells).items()} != self.positions:
            raise LabelError(
                f"{self.sheet.origin(number)}: is a second header, with other columns; "
                "put all rows under the first"
            )
        return True

    def _require_one_line_of_titles(self, first: "Row", layout: Layout) -> None:
        """Refuse a title that spans two columns, as "Date" above "of birth" and "taken" does."""
        cells = enumerate(zip_longest(self.header, first.cells))
        is_parted = first.text(layout.key) in ("", self.titles[layout.key]) and any(
            cell and not title and at - 1 in self.positions.values() for at, (title, cell) in cells
        )
        if is_parted or layout.is_a_header(first.cells):
            raise LabelError(f"{first.origin}: continues the header; give each column one title")

    def _cells_of(self, kind: str) -> Iterator[str]:
        fields = [field for field, column in self.columns.items() if column.type == kind]
        return (row.text(field) for row in self.rows for field in fields)


@dataclass(frozen=True, slots=True)
class Row:
    """One line below a table's header."""

    table: Table
    line: int
    cells: list[str]

    @property
    def origin(self) -> str:
        """The file and the line, for a message."""
        return self.table.sheet.origin(self.line)

    def text(self, field: str) -> str:
        """Return a field's cell, which is empty if the table lacks that column."""
        at = self.table.positions.get(field, len(self.cells))
        if at >= len(self.cells):
            return ""
        cell = self.cells[at].removesuffix(self.table.columns[field].unit)
        # An apostrophe keeps a name such as "=a.png" from being a formula.
        return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell

    def values(self) -> dict[str, Any]:
        """Return the values of the table's fields, or raise ``LabelError`` for the first bad cell.

        A missing number is NaN, and a missing date is None.
        """
        table, origin = self.table, self.origin
        if any(self.cells[len(table.header) :]):
            raise LabelError(
                f"{origin}: has more cells than the header; quote a cell that holds the separator"
            )
        readers: dict[str, Callable[[str, str], Any]] = dict(
            text=lambda cell, _: cell, number=table.number, date=table.date
        )
        return {it: readers[own.type](self.text(it), origin) for it, own in table.columns.items()}

    def sums_up_films(self) -> bool:
        """Tell a row such as "Total" from a film's, in a table of films."""
        name = self.text("image") or next(filter(None, self.cells))
        return "image" in self.table.positions and bool(_SUM_OF_ROWS.fullmatch(name))


def read_table(path: Path, layout: Layout) -> Table:
    """Read the table of a text file or a workbook, or raise ``LabelError``."""
    if table := find_table(read_sheets(path), layout):
        return table
    raise LabelError(f"{path}: no header found; give the table one such as {layout.example}")


def find_table(sheets: Sequence[Sheet], layout: Layout) -> Table | None:
    """Return the table of the first sheet that has its header, and warn of what that leaves out."""
    headed = [(sheet, at) for sheet in sheets if (at := _header_at(sheet, layout)) is not None]
    if not headed:
        return None
    (sheet, at), *others = headed
    left_out = [f"the sheet {other.name!r}" for other, _ in others]
    left_out += [f"{sheet.hidden} cells in hidden rows or columns"] * bool(sheet.hidden)
    if left_out:
        _log.warning(
            f"warning: {sheet.path}: read the sheet {sheet.name!r}, but not {' or '.join(left_out)}"
        )
    return Table(sheet, layout, sheet.lines[at], sheet.lines[at + 1 :])


def _header_at(sheet: Sheet, layout: Layout) -> int | None:
    for position, (_, cells) in enumerate(sheet.lines[:_LINES_ABOVE_A_HEADER]):
        if layout.is_a_header(cells):
            return position
    return None


def _words(title: str) -> str:
    letters = (it for it in unicodedata.normalize("NFKD", title) if not unicodedata.combining(it))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))
