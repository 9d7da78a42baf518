"""Text files as editors and spreadsheets save them."""

import codecs
from pathlib import Path

from cjl_mm.exceptions import LabelError


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise LabelError(f"{path}: {error.strerror}; restore the file") from error
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    if 0 in raw[:2]:
        return raw.decode("utf-16-le" if raw[0] else "utf-16-be", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")
