"""Read text files as editors and spreadsheets save them."""

import locale
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cjl_mm.exceptions import LabelError
from cjl_mm.limits import MAX_TEXT_BYTES, LimitError, read_bounded

# What Windows saves in the most widely used scripts. A name or two cannot tell many more apart.
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1254", "cp1256", "gb18030", "cp932", "cp949"]
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *_CODE_PAGES, "mac-roman"]
# chardet knows running text, in which no word begins right after a digit or a separator.
_ONE_CELL_A_LINE = bytes.maketrans(b"0123456789.,;\t", b"\n" * 14)
# "Simões" is also "Simőes" in another code page, so a rarer one must fit clearly better.
_PRIORS = {"cp1252": 1.7, "cp1254": 1.5, "mac-roman": 1.35}
_OWN_PRIOR = 2  # on Windows, for the code page in which the computer's programs save
_NOT_TEXT = "not text in a known encoding; save it as UTF-8"


def read_text(path: Path) -> str:
    """Return the text of a file in UTF-8, UTF-16 or a common code page."""
    import chardet  # it is large, and a plain prediction reads no text

    try:
        with within_limits(path):
            content = read_bounded(path)
        words = content.translate(_ONE_CELL_A_LINE)
        fits = chardet.detect_all(
            words,
            ignore_threshold=True,
            max_bytes=MAX_TEXT_BYTES,
            include_encodings=_ENCODINGS,
            compat_names=False,
        )
        own = locale.getpreferredencoding(do_setlocale=False)
        priors = {own: _OWN_PRIOR} if own in _CODE_PAGES else _PRIORS
        found = max(fits, key=lambda it: it["confidence"] * priors.get(it["encoding"] or "", 1))
        text = content.decode(found["encoding"] or "utf-8")
    except OSError as error:
        raise LabelError(f"{path}: {error.strerror}; restore the file") from error
    except UnicodeDecodeError as error:
        raise LabelError(f"{path}: {_NOT_TEXT}") from error
    if "\0" in text:
        raise LabelError(f"{path}: {_NOT_TEXT}")
    return text


@contextmanager
def within_limits(path: Path) -> Iterator[None]:
    """Raise ``LabelError``, with the file's name, if the block finds it past a limit."""
    try:
        yield
    except LimitError as error:
        raise LabelError(
            f"{path}: {error}; check that it is the right file, or split it"
        ) from error
