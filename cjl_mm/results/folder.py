"""A folder in which each film has one record, and is known by its content."""

import logging
import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.exceptions import CJLError, FilmError, LabelError
from cjl_mm.findings import keeping_corrections, refreshed
from cjl_mm.io import (
    Film,
    Result,
    read_film,
    read_result,
    remove_partial_files,
    write_atomically,
    write_result,
)
from cjl_mm.io.atomic import sha256_of
from cjl_mm.io.films.finder import LABELME_FOLDER, FilmIndex, real_place
from cjl_mm.io.labels.earlier_folders import CACHE_FOLDER
from cjl_mm.io.labels.labelme import film_of_labelme, with_labelme_changes, write_labelme
from cjl_mm.io.labels.records import precedence, read_record, with_outside_edits
from cjl_mm.results.layout import (
    FilmFiles,
    distinct_names,
    keep_a_copy,
    stems_for,
    suits,
    waiting_room,
)
from cjl_mm.results.recovery import INCOMPLETE, recovered, retire, waiting_for

_log = logging.getLogger(__name__)


@dataclass
class Entry:
    """What a folder keeps in memory of one film.

    Args:
        film: Where the film was last seen, if that is known.
        is_there: Whether it lies there now.
        revision: Counts the changes to the record.
    """

    files: FilmFiles
    image: str | None
    film: Path | None
    is_copy: bool = False
    is_there: bool = False
    revision: int = 0


class ResultsFolder:
    """Keep the records of a folder's films, each under the SHA-256 digest of its content.

    A ``with`` block holds a lock on the folder, so that a second writer raises ``CJLError``.
    Threads may share it.

    Args:
        schema: Measures a record again after a change, together with the record's definitions.
        tracer: Traces it again.
    """

    def __init__(self, path: Path, schema: Schema, tracer: Tracer | None = None) -> None:
        self.path, self.schema, self.tracer = path, schema, tracer
        self.entries: dict[str, Entry] = {}
        self.lock = threading.RLock()  # hold it to read, change and save a record in one step
        self._file_lock = FileLock(path / CACHE_FOLDER / "lock", timeout=0)
        self._stems: set[str] = set()  # in lower case, as some disks have them
        self._names: dict[Path, str] = {}
        self._said: set[str] = set()
        self.film = lru_cache(maxsize=2)(self._film)

    def __enter__(self) -> "ResultsFolder":
        (self.path / CACHE_FOLDER).mkdir(parents=True, exist_ok=True)
        try:
            self._file_lock.acquire()
        except Timeout as error:
            raise CJLError(
                f"{self.path}: another call is writing here; wait for it, or give another --out"
            ) from error
        except (NotImplementedError, OSError) as error:
            cause = getattr(error, "strerror", None) or "its disk has no locks"
            raise CJLError(
                f"{self.path}: cannot be locked ({cause}); give --out a folder on this computer"
            ) from error
        try:
            self._open()
        except BaseException:
            self._file_lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._file_lock.release()

    def match(self, films: Sequence[Path]) -> dict[Path, str | None]:
        """Follow the films that were renamed, moved, replaced or brought back.

        Returns:
            The digest of each film, or None if it cannot be read. Copies of a film are left out.
        """
        index = FilmIndex()
        given = self._without_copies(films, index)
        places = {digest: real_place(film) for film, digest in given.items() if digest}
        for digest, entry in list(self.entries.items()):
            self._follow(digest, entry, places.get(digest), index)
        known = [entry.film for entry in self.entries.values() if entry.film]
        self._names = distinct_names([*known, *places.values()])
        self._rename(digest for digest, entry in self.entries.items() if entry.is_there)
        for digest, film in places.items():
            if digest not in self.entries:
                self._bring_back(digest, film)
        return given

    def read(self, digest: str) -> Result:
        """Return a film's record, after taking in what was changed outside of this program."""
        with self.lock:
            file = self.entries[digest].files.record
            if (stored := read_result(file)).image_sha256 not in (digest, None):
                raise LabelError(f"{file}: is now another film's; run the command again")
            return self.save(digest, with_outside_edits(file, stored))

    def save(self, digest: str, result: Result) -> Result:
        """Store a film's record with the measurements and contours that follow, and return it."""
        with self.lock:
            entry = self.entries[digest]
            result, can_offer = self._with_labelme_changes(entry.files, result)
            result = refreshed(result, self.schema, self.tracer, lambda: self._film_or_none(digest))
            if entry.is_there and entry.film and not entry.is_copy:
                path = self._path_to(entry.film)
                result = replace(result, image=entry.image, path=path, is_copy=False)
            result = Result.from_dict(result.to_dict())  # as it will be read, with 1.0 for 1
            entry.revision += _write_if_changed(entry.files.record, content := result.to_json())
            if result.holds_work and not result.is_copy:
                _write_if_changed(entry.files.backup, content)
            else:
                entry.files.backup.unlink(missing_ok=True)
            if can_offer:
                write_labelme(entry.files.labelme, result, self.schema)
            return result

    def add(self, film: Path, result: Result) -> Result:
        """Store a model's result on a film, keeping all that a person gave to its earlier one."""
        digest, film = result.image_sha256 or sha256_of(film), real_place(film)
        with self.lock:
            if digest in self.entries:
                return self.save(digest, keeping_corrections(result, self.read(digest)))
            if remains := waiting_for(self.path, digest):
                result = keeping_corrections(result, remains[1])
            image = self._names.get(film, film.name)
            entry = Entry(self._free(image, digest), image, film, is_there=True)
            self._take_back_labelme(digest, entry.files)
            result = self._save_new(digest, entry, result)
            if remains:
                remains[0].remove()
            return result

    def add_copy(self, film: Path, stem: str, result: Result) -> None:
        """Store the copy of a result that a report shows.

        It takes the place of any earlier copy of that film, or with that stem.
        """
        digest = result.image_sha256 or sha256_of(film)
        for key, entry in list(self.entries.items()):
            if key == digest or entry.files.stem.casefold() == stem.casefold():
                if self._has_changes(files := entry.files):
                    retire(files, "is a report's copy, so the changes in it are not taken")
                elif (key, files.stem) == (digest, stem):
                    continue
                self._leave(key).files.remove()
        files = FilmFiles(self.path, stem)
        if digest not in self.entries and not self._is_free(files, digest):
            files = self._free(result.image, digest)
        entry = Entry(files, result.image, film, is_copy=True, is_there=True)
        self._save_new(digest, entry, replace(result, image_sha256=digest, path=None, is_copy=True))

    def offer_for_labelme(self, digest: str) -> None:
        """Start a film's LabelMe file. From then on it follows the record."""
        with self.lock:
            if not (path := self.entries[digest].files.labelme).exists():
                write_labelme(path, self.read(digest), self.schema)

    def _save_new(self, digest: str, entry: Entry, result: Result) -> Result:
        self._enter(digest, entry)
        try:
            return self.save(digest, result)
        finally:
            if not entry.files.record.exists():  # as when the disk is full
                self._leave(digest)

    def _open(self) -> None:
        cache = self.path / CACHE_FOLDER
        for folder in (self.path, self.path / LABELME_FOLDER, cache, *cache.glob("*/")):
            remove_partial_files(folder)
        for files, result in recovered(self.path, self.schema):
            digest = result.image_sha256 or files.stem
            film = real_place(self.path / result.path) if result.path else None
            entry = Entry(files, result.image, film, result.is_copy)
            if rival := self.entries.get(digest):
                rival, entry = sorted((entry, rival), key=self._precedence)
                retire(rival.files, f"shows the same film as {entry.files.record.name}")
            self.entries[digest] = entry
        self._stems = {entry.files.stem.casefold() for entry in self.entries.values()}

    def _precedence(self, entry: Entry) -> tuple[bool, bool, int]:
        result = read_result(file := entry.files.record)
        with suppress(LabelError):
            result = read_record(file, self.schema)
        return precedence(file, result)

    def _without_copies(self, films: Sequence[Path], index: FilmIndex) -> dict[Path, str | None]:
        known = {entry.film for entry in self.entries.values()}
        first = index.by_digest(sorted(films, key=lambda film: real_place(film) not in known))
        unique = {}
        for film in films:
            if (digest := index.digest(film)) is None or first[digest] == film:
                unique[film] = digest
            else:
                _log.warning(
                    f"warning: {film}: is the same film as {first[digest]}, and shares its result"
                )
        return unique

    def _follow(self, digest: str, entry: Entry, given: Path | None, index: FilmIndex) -> None:
        if found := given or (entry.film and index.locate(digest, entry.film)):
            entry.film, entry.is_there = found, True
            entry.is_copy &= given is None
        elif entry.film and index.digest(entry.film):
            self.read(digest)
            room = waiting_room(self.path, digest)
            if earlier := waiting_for(self.path, digest):
                retire(earlier[0], "is followed by a newer record of its film")
            self._leave(digest).files.move_to(FilmFiles(room, entry.files.stem))
            _log.warning(f"warning: {entry.image}: has changed; its earlier files are in {room}")
        elif entry.film:
            _log.warning(f"warning: {entry.files.record}: its film {entry.film} is gone")

    def _bring_back(self, digest: str, film: Path) -> None:
        if (waiting := waiting_for(self.path, digest)) and waiting[1].model != INCOMPLETE:
            # One of version 0.1 is upgraded where it lies, away from its successor's tables.
            write_result(waiting[0].record, with_outside_edits(waiting[0].record, waiting[1]))
            waiting[0].move_to(files := self._free(film.name, digest))
            self._enter(digest, Entry(files, self._names[film], film, is_there=True))
            _log.warning(f"hint: {film}: was here before, and has its earlier record again")

    def _take_back_labelme(self, digest: str, files: FilmFiles) -> None:
        """Version 0.1 could leave a LabelMe file behind without a result."""
        for path in waiting_room(self.path, digest).glob(f"{LABELME_FOLDER}/*.json"):
            if not files.labelme.exists() and film_of_labelme(path) == digest:
                files.labelme.parent.mkdir(exist_ok=True)
                path.replace(files.labelme)

    def _rename(self, digests: Iterable[str]) -> None:
        misnamed = []
        for digest in digests:
            entry = self.entries[digest]
            entry.image = self._names[entry.film] if entry.film else entry.image
            if not suits(entry.files.stem, entry.image):
                misnamed.append(digest)
        # Where films have swapped names, the second round finds the first choice free.
        for digest in misnamed * 2:
            entry = self._leave(digest)
            if (files := self._free(entry.image, digest, entry.files)) != entry.files:
                entry.files.move_to(files)
            entry.files = files
            self._enter(digest, entry)

    def _free(self, image: str | None, digest: str, own: FilmFiles | None = None) -> FilmFiles:
        """Return the best stem that is neither another film's, nor that of a user's own file."""
        candidates = (FilmFiles(self.path, stem) for stem in stems_for(image))
        return next(files for files in candidates if files == own or self._is_free(files, digest))

    def _is_free(self, files: FilmFiles, digest: str) -> bool:
        if files.stem.casefold() in self._stems or files.record.exists():
            return False
        return not files.labelme.exists() or film_of_labelme(files.labelme) == digest

    def _enter(self, digest: str, entry: Entry) -> None:
        self.entries[digest] = entry
        self._stems.add(entry.files.stem.casefold())

    def _leave(self, digest: str) -> Entry:
        self._stems.discard((entry := self.entries.pop(digest)).files.stem.casefold())
        return entry

    def _has_changes(self, files: FilmFiles) -> bool:
        try:
            return read_record(files.record, self.schema) != read_result(files.record)
        except LabelError:
            return True

    def _with_labelme_changes(self, files: FilmFiles, result: Result) -> tuple[Result, bool]:
        """Also tell whether the LabelMe file is to be brought in line with the result."""
        if not (path := files.labelme).exists():
            return result, False
        try:
            merge = with_labelme_changes(result, path, self.schema)
        except LabelError as error:
            if str(error) not in self._said:
                self._said.add(str(error))
                _log.warning(f"warning: left alone {error}")
            return result, False
        if merge.taken:
            _log.warning(f"hint: {path}: took {', '.join(merge.taken)} into {files.record.name}")
        if merge.unused:
            _log.warning(
                f"warning: {path}: differs from {files.record.name} in {', '.join(merge.unused)}; "
                f"the record's points count, and this file is now {keep_a_copy(self.path, path)}"
            )
        return merge.result, True

    def _film(self, digest: str) -> Film:
        entry = self.entries[digest]
        if not (entry.is_there and entry.film):
            raise FilmError(f"{entry.files.record}: its film is gone; predict it where it is now")
        film = read_film(entry.film)
        if sha256_of(entry.film) != digest:
            raise FilmError(f"{entry.film}: has changed meanwhile; run the command again")
        return film

    def _film_or_none(self, digest: str) -> Film | None:
        with suppress(FilmError):
            return self.film(digest)
        return None

    def _path_to(self, film: Path) -> str:
        try:
            return Path(os.path.relpath(film, self.path.resolve())).as_posix()
        except ValueError:  # on another drive
            return film.as_posix()


def _write_if_changed(path: Path, content: bytes) -> bool:
    if is_changed := not (path.exists() and path.read_bytes() == content):
        write_atomically(path, content)
    return is_changed
