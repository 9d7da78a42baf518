"""Read text files, their rows and their numbers, as editors and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import chardet
from clevercsv import Detector

from cjl_mm.exceptions import LabelError
from cjl_mm.limits import MAX_TEXT_BYTES, LimitError, read_bounded, require_few_values

# A name or two cannot tell more code pages apart: with Cyrillic among them, "José" turns Russian.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_NOT_TEXT = "not text in a known encoding; save it as UTF-8"

Row = tuple[int, list[str]]  # with its line number

_DELIMITERS = [";", "\t", ",", "|"]
_SAMPLE_LENGTH = 8192  # characters, in which the delimiter is detected
_MAX_COLUMNS = _MAX_CELL_LENGTH = 4096

_MISSING = ("", "-", "na", "n/a", "#n/a", "nan", "none", "null")
# Could be a thousands mark: no film is 20,000 pixels wide.
_AMBIGUOUS = re.compile(r"[+-]?1?[0-9](?<!^0)[.,][0-9]{3}")
_NUMBER = re.compile(r"[+-]?([0-9]+|[0-9]{1,3}(_[0-9]{3})+)?(\.[0-9]*)?(e[+-]?[0-9]+)?")


def read_text(path: Path) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Windows-1252, or a workbook's first sheet."""
    if path.suffix.lower() == ".xlsx":
        return _sheet_as_csv(path)
    try:
        with within_limits(path):
            content = read_bounded(path)
        found = chardet.detect(content, max_bytes=MAX_TEXT_BYTES, include_encodings=_ENCODINGS)
        text = content.decode(found["encoding"] or "utf-8")
    except OSError as error:
        raise LabelError(f"{path}: {error.strerror}; restore the file") from error
    except UnicodeDecodeError as error:
        raise LabelError(f"{path}: {_NOT_TEXT}") from error
    if "\0" in text:
        raise LabelError(f"{path}: {_NOT_TEXT}")
    return text


def _sheet_as_csv(path: Path) -> str:
    from openpyxl import load_workbook  # it is slow to import

    try:
        with within_limits(path), ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TEXT_BYTES:
                raise LimitError(f"unpacks to more than {MAX_TEXT_BYTES // 10**6} MB")
        with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
            (sheet := workbook.worksheets[0]).reset_dimensions()  # as stated, they may be far off
            csv.writer(text := io.StringIO()).writerows(sheet.values)
    except (BadZipFile, LookupError, OSError, SyntaxError, ValueError) as error:
        raise LabelError(f"{path}: not a workbook that we can read; save it again") from error
    return text.getvalue()


@contextmanager
def within_limits(path: Path) -> Iterator[None]:
    """Raise ``LabelError``, with the file's name, if the block finds it past a limit."""
    try:
        yield
    except LimitError as error:
        raise LabelError(
            f"{path}: {error}; check that it is the right file, or split it"
        ) from error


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


def name_parts(path: str) -> tuple[str, ...]:
    """Split a film's name in a table into its folders and its file, in lower case."""
    folded = unicodedata.normalize("NFC", path).casefold()
    return tuple(part for part in re.split(r"[/\\]", folded) if part not in ("", "."))


def film_names(film: Path) -> Iterator[tuple[str, ...]]:
    """Yield the ``name_parts`` by which a table may name a film, the fullest first."""
    whole, bare = (name_parts(str(it)) for it in (film.absolute(), film.absolute().with_suffix("")))
    for start in range(len(whole)):
        yield from (whole[start:], bare[start:])


class NumberReader:
    """Read numbers by the decimal mark that a file's cells show, or else by ``default``."""

    def __init__(self, cells: Iterable[str], default: str | None) -> None:
        telling = (cell for cell in map(_clean, cells) if not _AMBIGUOUS.fullmatch(cell))
        marks = {
            found[1] for cell in telling if (found := re.fullmatch(r"[-+0-9.,]*([.,])[0-9]+", cell))
        }
        self.mark = marks.pop() if len(marks) == 1 else None if marks else default

    def __call__(self, cell: str, origin: str) -> float:
        """Return a cell's number, or NaN if it says that the value is missing."""
        text = _clean(cell)
        if text in _MISSING:
            return math.nan
        if _AMBIGUOUS.fullmatch(text) and not self.mark:
            raise LabelError(
                f"{origin}: {cell!r} may have a decimal or a thousands mark; write it as 1234.50"
            )
        mark = self.mark or ("," if text.rfind(",") > text.rfind(".") else ".")
        plain = text.replace("." if mark == "," else ",", "_").replace(",", ".")
        if not (_NUMBER.fullmatch(plain) and re.match(r"[+-]?\.?[0-9]", plain)):
            raise LabelError(f"{origin}: {cell!r} is not a number; give one without a unit")
        return float(plain)


def _clean(cell: str) -> str:
    text = (
        unicodedata.normalize("NFKC", cell)
        .strip()
        .casefold()
        .replace("\u2212", "-")
        .removeprefix("'")
    )
    return re.sub(r"(?<=[0-9])[\s'\u2019](?=[0-9]{3}\b)", "", text)
