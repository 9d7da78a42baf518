"""The films that arrive during a review: through the page, or in one of its folders."""

import logging
import re
import shutil
import threading
import time
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import IO

from cjl_mm.exceptions import CJLError, FilmError
from cjl_mm.inference.batch import Batch
from cjl_mm.inference.gathering import gather_films
from cjl_mm.io import FILM_SUFFIXES, atomic_path, find_films, sha256_of
from cjl_mm.io.films.finder import (
    ARCHIVE_SUFFIXES,
    LABELME_FOLDER,
    SUPERSEDED_FOLDER,
    real_places,
    walk,
)
from cjl_mm.results.layout import ADDED_FOLDER
from cjl_mm.results.matching import match_films

FileStamps = dict[Path, tuple[int, int]]  # each file's size and time

_SECONDS_BETWEEN_LOOKS = 1
_LONGEST_STEM = 120  # bytes, which leaves room for the suffixes of its results
_log = logging.getLogger(__name__)


class Intake:
    """Watch the paths of a review, and give its batch the films that appear or change there.

    Args:
        known: The files as they were before the batch read them.
        on_added: Is called with the digests of new films.

    Attributes:
        waiting: How many films have appeared, and have no result yet.
        passed_over: A line for each file that is no film, or repeats one.
    """

    def __init__(
        self,
        batch: Batch,
        paths: Sequence[Path],
        known: FileStamps,
        on_added: Callable[[Sequence[str]], None],
    ) -> None:
        self._batch, self._folder = batch, batch.outputs.folder
        self._paths, self._on_added = paths, on_added
        self._known = self._seen = known
        self._lock, self._is_closed = threading.Lock(), threading.Event()
        self.waiting = 0
        self.passed_over = self._passed_over()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def close(self) -> None:
        """Stop watching, once the film that is being predicted has its result."""
        self._is_closed.set()
        self._watcher.join()
        with self._lock:  # an upload that is under way ends before the folder is let go
            pass

    def look(self) -> None:
        """Predict the new or changed files that have stayed the same since the last call."""
        with self._lock:
            last, self._seen = self._seen, file_stamps(self._paths, self._folder.path)
            gone = self._known.keys() - self._seen.keys()
            changed = {
                it: own
                for it, own in self._seen.items()
                if self._known.get(it) != own == last.get(it)
            }
            if not (gone or changed):
                return
            self._known = {it: own for it, own in self._known.items() if it not in gone} | changed
            self._forget_refusals([*gone, *changed])
            self._predict(list(changed))
            self.passed_over = self._passed_over()

    def upload(self, name: str, content: IO[bytes]) -> str:
        """Store a film under a free name, and return its digest. A refused one is not kept."""
        with self._lock:
            path = _free_path(self._folder.path / ADDED_FOLDER, name)
            with atomic_path(path) as partial, partial.open("wb") as file:
                shutil.copyfileobj(content, file)
            pixels, digest = self._folder.index.pixels(path), sha256_of(path)
            with self._folder.lock:
                entries = self._folder.entries
                twins = (it for it in entries if entries[it].record.film.pixels_sha256 == pixels)
                digest = next(twins, digest) if pixels else digest
            if (entry := entries.get(digest)) and entry.is_there:
                path.unlink()
                self._on_added([digest])
                return digest
            self._known = self._known | file_stamps([path], self._folder.path)
            self._predict([path])
            if digest in self._folder.entries:
                return digest
            path.unlink()
            causes = self._forget_refusals([path]) or [f": {_why_passed_over(path)}"]
            raise FilmError(name + causes[0].removeprefix(str(path)))

    def _watch(self) -> None:
        pause: float = _SECONDS_BETWEEN_LOOKS
        while not self._is_closed.wait(pause):
            start = time.thread_time()
            try:
                self.look()
            except (CJLError, OSError) as error:
                _log.warning(f"warning: {error}")
            # A large archive takes long to list, and gets a small share of the time.
            pause = min(max(_SECONDS_BETWEEN_LOOKS, 10 * (time.thread_time() - start)), 10)

    def _predict(self, files: Sequence[Path]) -> None:
        found = gather_films(self._paths, self._folder.path).films
        films = match_films(self._folder, {it: found[it] for it in found if it in self._known})
        new = {it: films[it] for it in files if it in films}

        def go_on(digest: str) -> bool:
            self.waiting -= 1
            self._on_added([digest])
            return not self._is_closed.is_set()

        try:
            self.waiting = len(new)
            self._batch.run(new, go_on)
        finally:
            self.waiting = 0

    def _forget_refusals(self, files: Sequence[Path]) -> list[str]:
        starts, refusals = tuple(f"{it}:" for it in files), self._batch.refusals
        forgotten = [line for line in refusals if line.startswith(starts)]
        refusals[:] = [line for line in refusals if line not in forgotten]
        return forgotten

    def _passed_over(self) -> list[str]:
        with self._folder.lock:
            films = {entry.film for entry in self._folder.entries.values()}
        refusals = "\n".join(self._batch.refusals)
        return [
            f"{path}: {_why_passed_over(path)}"
            for path, place in zip(self._known, real_places(self._known), strict=True)
            if place not in films and f"{path}:" not in refusals
        ]


def file_stamps(paths: Sequence[Path], out: Path) -> FileStamps:
    """List the files in and under some paths, but for those that are written into ``out``."""
    files, out = [path for path in paths if not path.is_dir()], out.resolve()
    for folder, subfolders, own in (step for it in paths if it.is_dir() for step in walk(it)):
        if folder.resolve() == out:
            subfolders[:] = sorted(set(subfolders) - {LABELME_FOLDER, SUPERSEDED_FOLDER})
            own = [it for it in find_films(folder) if it.parent == folder]
        files += own
    found = {}
    for path in files:
        with suppress(OSError):
            status = path.stat()
            found[path] = status.st_size, status.st_mtime_ns
    return found


def _why_passed_over(path: Path) -> str:
    if path.suffix.lower() in ARCHIVE_SUFFIXES:
        return "is an archive; unpack it if it holds films"
    return "repeats another film" if path.suffix.lower() in FILM_SUFFIXES else "is not a film"


def _free_path(folder: Path, name: str) -> Path:
    """Return a path in a folder that no file has, under a name that every system accepts."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    plain = Path("".join(it if it.isprintable() and it not in '<>:"|?*' else "_" for it in name))
    suffix = plain.suffix if re.fullmatch(r"\.\w{1,5}", plain.suffix) else ""
    stem = plain.name.removesuffix(suffix).encode()[:_LONGEST_STEM].decode(errors="ignore")
    stem = stem.strip(". ") or "film"
    stem = "_" * PureWindowsPath(stem).is_reserved() + stem
    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(path for path in paths if not (path.exists() or path.is_symlink()))
