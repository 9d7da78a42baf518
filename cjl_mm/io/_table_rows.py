"""Split delimited text into rows, as any spreadsheet may have saved it."""

import csv
import io
import re

from clevercsv import Detector

from cjl_mm.limits import LimitError, require_few_values

Row = tuple[int, list[str]]  # with its line number

_DELIMITERS = [";", "\t", ",", "|"]
_SAMPLE_LENGTH = 8192  # characters, in which the delimiter is detected
_MAX_COLUMNS = _MAX_CELL_LENGTH = 4096


def read_rows(text: str) -> tuple[list[Row], str | None]:
    """Return the rows that hold anything, and the decimal mark if the delimiter tells it."""
    dialect = Detector().detect(text[:_SAMPLE_LENGTH], _DELIMITERS)
    delimiter = getattr(dialect, "delimiter", "") or " "
    require_few_values(text, delimiter + ("\n" if "\n" in text else "\r"))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    too_long = LimitError(f"has a cell of over {_MAX_CELL_LENGTH:,} characters, or an open quote")
    filled = []
    try:
        for cells in ([cell.strip() for cell in cells] for cells in reader):
            if any(cells[_MAX_COLUMNS:]):
                raise LimitError(f"has more than {_MAX_COLUMNS:,} columns")
            if any(len(cell) > _MAX_CELL_LENGTH for cell in cells):
                raise too_long
            if any(cells) and not _is_a_comment(cells):
                filled.append((reader.line_num, cells))
    except csv.Error as error:
        raise too_long from error
    return filled, "." if delimiter == "," else None


def _is_a_comment(cells: list[str]) -> bool:
    """Tell a comment from the row of a film whose name starts like one, which holds numbers."""
    has_numbers = any(re.fullmatch(r"[-+]?[\d.,]*\d( ?mm)?", cell) for cell in cells[1:])
    return cells[0].startswith("# ") and not has_numbers
