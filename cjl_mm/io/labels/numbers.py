"""Pixel coordinates as spreadsheets write them, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Iterable

from cjl_mm.exceptions import LabelError

_MISSING = ("", "-", "na", "n/a", "#n/a", "nan", "none", "null")
# Could be a thousands mark: no film is 20,000 pixels wide.
_AMBIGUOUS = re.compile(r"[+-]?1?[0-9](?<!^0)[.,][0-9]{3}")
_NUMBER = re.compile(r"[+-]?([0-9]+|[0-9]{1,3}(_[0-9]{3})+)?(\.[0-9]*)?(e[+-]?[0-9]+)?")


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
