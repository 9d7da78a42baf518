"""Tell films from the clutter beside them."""

from collections.abc import Collection
from pathlib import Path

OVERLAY_SUFFIX = ".overlay.png"
REPORT_SUFFIX = ".report.pdf"
FILM_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".dcm", ".dicom"),
    *(".webp", ".jp2", ".j2k", ".gif", ".avif"),
)
UNREAD_SUFFIXES = (".heic", ".heif", ".jxl", ".pdf")  # they may well hold a film


def find_films(folder: Path, suffixes: Collection[str] = FILM_SUFFIXES) -> list[Path]:
    """Return the films in and under a folder, sorted, without hidden files and our own outputs."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.name != "DICOMDIR"
        and not path.name.endswith((OVERLAY_SUFFIX, REPORT_SUFFIX))
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
        and (path.suffix.lower() in suffixes or looks_like_dicom(path))
    )


def looks_like_dicom(path: Path) -> bool:
    """Look for the marker after the preamble or, without one, for a first tag of group 2 or 8."""
    try:
        with path.open("rb") as file:
            start = file.read(132)
    except OSError:
        return False
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\10\0") and start[3:4] == b"\0")
