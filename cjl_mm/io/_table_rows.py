"""Split delimited text into rows, as any spreadsheet may have saved it."""

import csv
import io

from clevercsv import Detector

Row = tuple[int, list[str]]  # with its line number

_DELIMITERS = [";", "\t", ",", "|"]
_SAMPLE_LENGTH = 8192  # characters, in which the delimiter is detected


def read_rows(text: str) -> tuple[list[Row], str | None]:
    """Return the rows that hold anything, and the decimal mark if the delimiter tells it."""
    dialect = Detector().detect(text[:_SAMPLE_LENGTH], _DELIMITERS)
    delimiter = getattr(dialect, "delimiter", "") or " "
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        rows = []
    filled = [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("# ")]
    return filled, "." if delimiter == "," else None
