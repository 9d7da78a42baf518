"""The cells of a delimited text or of a workbook, as the person who saved it saw them."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from cjl_mm.exceptions import LabelError
from cjl_mm.io.text import read_text, within_limits
from cjl_mm.limits import MAX_TEXT_BYTES, MAX_VALUES, LimitError, require_few_values

Line = tuple[int, list[str]]  # a line's number and its cells

_WORKBOOKS, _OTHER_WORKBOOKS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
_DELIMITERS = [";", "\t", ",", "|"]
_SAMPLE_LENGTH = 8192  # characters, in which the delimiter is detected
_MAX_COLUMNS = _MAX_CELL_LENGTH = 4096
_TOO_WIDE = f"has more than {_MAX_COLUMNS:,} columns"
_TOO_LONG = f"has a cell of over {_MAX_CELL_LENGTH:,} characters, or an open quote"
# A number format that only pads a whole number, such as 00000, 000-000 or "P"000.
_PADDING = re.compile(r'("[^"]*"|\\.|[-0 ])+')


class Sheet(NamedTuple):
    """The lines that hold anything, of a text file or of one sheet of a workbook."""

    path: Path
    lines: list[Line]
    decimal_mark: str | None  # if the format tells it
    name: str | None = None  # in a workbook
    hidden: int = 0  # how many of its filled cells were left out, as their row or column is hidden

    def origin(self, line: int) -> str:
        """Name a line, for a message."""
        place = f"line {line}" if self.name is None else f"row {line} of {self.name!r}"
        return f"{self.path}, {place}"


def is_a_workbook(path: Path) -> bool:
    """Tell a spreadsheet program's own file from text."""
    return path.suffix.lower() in _WORKBOOKS + _OTHER_WORKBOOKS


def read_sheets(path: Path, text: str | None = None) -> list[Sheet]:
    """Return a workbook's visible sheets, or the one of a text file, whose text may be given."""
    with within_limits(path):
        if is_a_workbook(path):
            return _read_workbook(path)
        return [_split_text(path, read_text(path) if text is None else text)]


def _split_text(path: Path, text: str) -> Sheet:
    from clevercsv import Detector  # it is slow to import

    dialect = Detector().detect(text[:_SAMPLE_LENGTH], _DELIMITERS)
    delimiter = getattr(dialect, "delimiter", "") or " "
    require_few_values(text, delimiter + ("\n" if "\n" in text else "\r"))
    try:
        lines = list(_filled(_split_lines(path, text, delimiter)))
    except csv.Error as error:
        raise LimitError(_TOO_LONG) from error
    return Sheet(path, lines, "." if delimiter == "," else None)


def _split_lines(path: Path, text: str, delimiter: str) -> Iterator[Line]:
    """Split text into cells, and refuse a stray quote that would swallow the following rows."""
    lines, read = io.StringIO(text, newline=None).readlines(), 0
    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    for cells in (reader := split(lines)):
        if reader.line_num > read + 1:
            try:
                next(split(lines[read : reader.line_num], strict=True))
            except csv.Error as error:
                raise LabelError(
                    f"{path}, line {read + 1}: has an open quote; close or remove it"
                ) from error
        yield (read := reader.line_num), cells


def _filled(lines: Iterable[Line]) -> Iterator[Line]:
    for number, padded in lines:
        cells = [cell.strip() for cell in padded]
        if any(cells[_MAX_COLUMNS:]):
            raise LimitError(_TOO_WIDE)
        if any(len(cell) > _MAX_CELL_LENGTH for cell in cells):
            raise LimitError(_TOO_LONG)
        if any(cells) and not _is_a_comment(cells):
            yield number, cells


def _is_a_comment(cells: list[str]) -> bool:
    """Tell a comment from the row of a film whose name starts like one, which holds numbers."""
    return cells[0].startswith("# ") and not any(
        re.fullmatch(r"[-+]?[\d.,]*\d( ?mm)?", cell) for cell in cells[1:]
    )


def _read_workbook(path: Path) -> list[Sheet]:
    from openpyxl import load_workbook  # it is slow to import

    if path.suffix.lower() in _OTHER_WORKBOOKS:
        raise LabelError(f"{path}: {path.suffix} workbooks are not read; save it as .xlsx or CSV")
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TEXT_BYTES:
                raise LimitError(f"unpacks to more than {MAX_TEXT_BYTES // 10**6} MB")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are of features that openpyxl could not save
            with closing(load_workbook(path, read_only=True)) as book:
                return [_shown(path, it) for it in book.worksheets if it.sheet_state == "visible"]
    except LimitError:
        raise
    except FileNotFoundError as error:
        raise LabelError(f"{path}: {error.strerror}; restore the file") from error
    except (BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise LabelError(
            f"{path}: not a workbook that we can read; save it again as .xlsx, without a password"
        ) from error


def _shown(path: Path, sheet: Any) -> Sheet:
    """Leave out a sheet's hidden rows and columns, and give a merged cell to each of its rows."""
    rows, parser = _parse(sheet)
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        column, top, _, bottom = merged.bounds
        for line in range(top + 1, min(bottom, parser.row_counter) + 1):
            if line in rows and column in rows.get(top, ()):
                rows[line][column] = rows[top][column]
    hidden_rows = {int(line) for line, it in parser.row_dimensions.items() if _is_hidden(it)}
    spans = [it for it in parser.column_dimensions.values() if _is_hidden(it)]
    columns = range(1, max(map(max, rows.values()), default=0) + 1)
    if len(columns) * len(rows) > MAX_VALUES:
        raise LimitError(f"has more than {MAX_VALUES:,} values")
    shown = {
        at for at in columns if not any(int(it["min"]) <= at <= int(it["max"]) for it in spans)
    }
    lines = [
        (line, [cells.get(at, "") if at in shown else "" for at in columns])
        for line, cells in rows.items()
        if line not in hidden_rows
    ]
    hidden = sum(map(len, rows.values())) - sum(bool(it) for _, cells in lines for it in cells)
    return Sheet(path, list(_filled(lines)), ".", sheet.title, hidden)


def _parse(sheet: Any) -> tuple[dict[int, dict[int, str]], Any]:
    """Return the filled cells by row and column, and the parser, which knows the sheet's layout.

    openpyxl's public readers make an object of each empty cell, which can take gigabytes.
    """
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book, rows = sheet.parent, {}
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats
        )
        for line, cells in parser.parse():
            filled = (ReadOnlyCell(sheet, **it) for it in cells if it["value"] not in (None, ""))
            if texts := {cell.column: _as_text(cell) for cell in filled}:
                rows[line] = texts
    return rows, parser


def _is_hidden(dimension: dict[str, str]) -> bool:
    return dimension.get("hidden") in ("1", "true")


def _as_text(cell: Any) -> str:
    """Return a date in ISO's order, a number with all its decimals, and an id with its zeros."""
    if isinstance(cell.value, date):
        return cell.value.isoformat()[:10]
    text = str(cell.value)
    if not (text.isdigit() and cell.data_type == "n" and _PADDING.fullmatch(cell.number_format)):
        return text
    parts = re.findall(r'"[^"]*"|\\.|.', cell.number_format)
    places = parts.count("0")
    padded = text.zfill(places)
    first = len(padded) - places + 1  # the first place takes the digits that are too many
    digits = iter([padded[:first], *padded[first:]])
    return "".join(next(digits) if part == "0" else part.strip('"\\') for part in parts)
