"""Find films: among the clutter of a folder, and by their content after they were moved."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

from cjl_mm.io.atomic import sha256_of

OVERLAY_SUFFIX = ".overlay.png"
REPORT_SUFFIX = ".report.pdf"
LABELME_FOLDER = "labelme"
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
    return sorted(
        path
        for parent, _, files in walk(folder, on_unreadable)
        for path in files
        if _is_a_film(path, suffixes) and (parent == folder or not _is_a_copy_for_labelme(path))
    )


def looks_like_dicom(path: Path) -> bool:
    """Look for the marker after the preamble or, without one, for a first tag of group 2 or 8."""
    start = _start_of(path)
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\10\0") and start[3:4] == b"\0")


def real_place(film: Path) -> Path:
    """Resolve a film's folder. A link keeps its own name, which is the one that a user knows."""
    return film.parent.resolve() / film.name


class FilmIndex:
    """Knows films by their content, for the length of one command. Each file is read once."""

    def __init__(self) -> None:
        self.digest = cache(_digest_if_readable)
        self._near = cache(self._digests_near)

    def by_digest(self, films: Iterable[Path]) -> dict[str | None, Path]:
        """Return the first film of each content."""
        return {self.digest(film): film for film in reversed(list(films))}

    def locate(self, digest: str, last_seen: Path) -> Path | None:
        """Find a film where it was last seen, or where renaming it or its folder has put it."""
        if self.digest(last_seen) == digest:
            return last_seen
        if last_seen.parent.is_dir():
            return self._near(last_seen.parent).get(digest)
        above = next((folder for folder in last_seen.parents if folder.is_dir()), None)
        if above is None:
            return None
        below_the_renamed = last_seen.relative_to(above).parts[1:]
        namesakes = (folder.joinpath(*below_the_renamed) for folder in sorted(above.glob("*")))
        return next((path for path in namesakes if self.digest(path) == digest), None)

    def _digests_near(self, folder: Path) -> dict[str | None, Path]:
        # One level down is enough for films that were sorted, and spares a search of a whole disk.
        paths = sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")])
        return self.by_digest(path for path in paths if _is_a_film(path, FILM_SUFFIXES))


def _digest_if_readable(path: Path) -> str | None:
    try:
        return sha256_of(path) if path.is_file() and path.stat().st_size else None
    except OSError:
        return None


def _is_a_film(path: Path, suffixes: Collection[str]) -> bool:
    if path.name == "DICOMDIR" or path.name.endswith((OVERLAY_SUFFIX, REPORT_SUFFIX)):
        return False
    if path.suffix.lower() in suffixes:
        return True
    return looks_like_dicom(path) or _start_of(path).startswith(_PICTURE_MARKERS)


def _is_a_copy_for_labelme(path: Path) -> bool:
    result = path.parent.parent / f"{path.stem}.json"
    return path.parent.name == LABELME_FOLDER and result.exists()


def _start_of(path: Path) -> bytes:
    try:
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb") as file:
                return file.read(132)
    except OSError:
        pass
    return b""
