"""Read text files as editors and spreadsheets save them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from cjl_mm.exceptions import LabelError
from cjl_mm.limits import LimitError, read_bounded

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_text(path: Path) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Windows-1252."""
    try:
        with within_limits(path):
            text = from_bytes(read_bounded(path), cp_isolation=_ENCODINGS, threshold=10).best()
    except OSError as error:
        raise LabelError(f"{path}: {error.strerror}; restore the file") from error
    if text is None or "\0" in str(text):
        raise LabelError(f"{path}: not text in a known encoding; save it as UTF-8")
    return str(text)


@contextmanager
def within_limits(path: Path) -> Iterator[None]:
    """Raise ``LabelError``, with the file's name, if the block finds it past a limit."""
    try:
        yield
    except LimitError as error:
        raise LabelError(
            f"{path}: {error}; check that it is the right file, or split it"
        ) from error
