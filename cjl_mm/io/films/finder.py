"""Find films among the clutter of a folder."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

# The parts of a results folder that a search for films or labels has to know.
OVERLAY_SUFFIX = ".overlay.png"
REPORT_SUFFIX = ".report.pdf"
LABELME_FOLDER = "labelme"
CACHE_FOLDER = ".cjl"
SUPERSEDED_FOLDER = "superseded"

FILM_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".dcm", ".dicom"),
    *(".webp", ".jp2", ".j2k", ".gif", ".avif"),
)
UNREAD_SUFFIXES = (".heic", ".heif", ".jxl", ".pdf")  # they may well hold a film
ARCHIVE_SUFFIXES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".gz")
_PICTURE_MARKERS = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*")  # JPEG, PNG and TIFF


def walk(
    folder: Path, on_unreadable: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[str], list[Path]]]:
    """Yield each visible folder once, through links too, with its subfolders and its files.

    As with ``os.walk``, a subfolder that the caller removes from the list is not entered.
    """
    visited = set()
    for parent, subfolders, names in os.walk(folder, onerror=on_unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files = [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
        yield Path(parent), subfolders, files


def find_films(
    folder: Path,
    suffixes: Collection[str] = FILM_SUFFIXES,
    on_unreadable: Callable[[OSError], None] | None = None,
) -> list[Path]:
    """Return the films in and under a folder, sorted, without hidden files and our own outputs."""
    films = []
    for parent, _, files in walk(folder, on_unreadable):
        may_hold_copies = parent.name == LABELME_FOLDER and parent != folder
        for path in files:
            is_a_copy = may_hold_copies and (parent.parent / f"{path.stem}.json").exists()
            if is_a_film(path, suffixes) and not is_a_copy:
                films.append(path)
    return sorted(films)


def looks_like_dicom(path: Path) -> bool:
    """Look for the marker after the preamble or, without one, for a first tag of group 2 or 8."""
    start = _start_of(path)
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\10\0") and start[3:4] == b"\0")


def real_place(film: Path) -> Path:
    """Resolve a film's folder. A link keeps its own name, which is the one that a user knows."""
    return film.parent.resolve() / film.name


def real_places(films: Iterable[Path]) -> Iterator[Path]:
    """Yield the ``real_place`` of each film, resolving each folder once."""
    resolved = cache(Path.resolve)
    return (resolved(film.parent) / film.name for film in films)


def is_a_film(path: Path, suffixes: Collection[str]) -> bool:
    """Tell a film, by its name or by its first bytes, from other files and from our pictures."""
    if path.name == "DICOMDIR" or path.name.endswith((OVERLAY_SUFFIX, REPORT_SUFFIX)):
        return False
    if path.suffix.lower() in suffixes:
        return True
    return looks_like_dicom(path) or _start_of(path).startswith(_PICTURE_MARKERS)


def _start_of(path: Path) -> bytes:
    try:
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb") as file:
                return file.read(132)
    except OSError:
        pass
    return b""
