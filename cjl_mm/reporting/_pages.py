"""A4 pages, and their PDF file."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cjl_mm.io import atomic_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARGIN = 0.06  # positions are shares of the page
NOT_A_DEVICE = (
    "Research software, not a medical device. Check every landmark before you rely on a value."
)


def new_page() -> "Figure":
    """Return an empty page."""
    from matplotlib.figure import Figure  # it is slow to import, and most runs write no PDF

    return Figure(figsize=(8.27, 11.69))


def write_text(
    page: "Figure", x: float, y: float, text: str, size: float = 8, **style: Any
) -> None:
    """Write text that hangs from a position. Dollar signs in it make no formula."""
    page.text(x, y, printable(text), size=size, parse_math=False, **{"va": "top", **style})


def printable(text: str) -> str:
    """Replace what is no character, as in the name of a file from another system."""
    return text.encode(errors="replace").decode()


def save_pages(path: Path, pages: Iterable["Figure"], keywords: str | None = None) -> None:
    """Write a PDF, whole or not at all."""
    from matplotlib.backends.backend_pdf import PdfPages

    with (
        atomic_path(path) as partial,
        ignoring_missing_glyphs(),
        PdfPages(partial, metadata=dict(Keywords=keywords)) as document,
    ):
        for page in pages:
            document.savefig(page)


@contextmanager
def ignoring_missing_glyphs() -> Iterator[None]:
    """Silence matplotlib about a name in a script that its font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
