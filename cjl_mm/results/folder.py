"""A results folder, which keeps one record for each film and identifies films by content."""

import hashlib
import logging
import posixpath
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from cjl_mm import __version__
from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.exceptions import CJLError, FilmError, LabelError
from cjl_mm.findings import with_findings
from cjl_mm.io import Film, Result, read_film, read_result
from cjl_mm.io.films.finder import CACHE_FOLDER, real_place
from cjl_mm.io.films.index import FilmIndex, stamp_of
from cjl_mm.io.records.labelme import film_of_labelme, with_labelme_changes, write_labelme
from cjl_mm.io.records.reading import read_record
from cjl_mm.io.records.record import Edit, FilmFacts, Findings
from cjl_mm.io.records.stems import stems_for
from cjl_mm.io.records.storage import as_json, read_without_findings
from cjl_mm.results.layout import FilmFiles, keep_a_copy
from cjl_mm.results.memo import Memo, way_to, write_if_changed
from cjl_mm.results.recovery import recovered
from cjl_mm.results.superseded import WaitingRecords, erase_cleared_details, retire

_log = logging.getLogger(__name__)


@dataclass
class FilmEntry:
    """What a folder keeps in memory of one film.

    Args:
        record: As it is stored, but without its findings.
        image: The name that the film has now.
        film: Where the film was last seen, if that is known.
        sha256: The digest of its file, if it lies there now.
        state: Changes whenever the record does. It is empty until that is brought up to date.
    """

    files: FilmFiles
    record: Result
    image: str | None
    film: Path | None
    sha256: str | None = None
    state: str = ""

    @property
    def is_there(self) -> bool:
        """Whether the film lies where it was last seen."""
        return self.sha256 is not None


class ResultsFolder:
    """Keep the records of a folder's films, each under the SHA-256 digest of its file.

    A ``with`` block holds a lock on the folder, so that a second writer raises ``CJLError``.
    Threads may share it. ``match_films`` finds the films, and brings every record up to date.

    Args:
        schema: Measures a record again after a change, together with the record's definitions.
        tracer: Traces it again.

    Attributes:
        memo: What is known to be up to date.
        changed: The films whose points or entries were changed since it was opened.
        names: For the path of each film, its name and the part of it that names its files.
    """

    def __init__(self, path: Path, schema: Schema, tracer: Tracer | None = None) -> None:
        self.path, self.schema, self.tracer = path, schema, tracer
        self.entries: dict[str, FilmEntry] = {}
        self.names: dict[Path, tuple[str, str]] = {}
        self.changed: set[str] = set()
        self.lock = threading.RLock()  # hold it to read, change and save a record in one step
        self.memo = Memo(hashlib.sha256(f"{__version__} {schema!r}".encode()).hexdigest())
        self.index = FilmIndex()
        self.waiting = WaitingRecords(path)
        self.film = lru_cache(maxsize=2)(self._film)
        self._way_to = cache(lambda film: way_to(film, self._place))
        self._file_lock = FileLock(path / CACHE_FOLDER / "lock", timeout=0)
        self._stems: set[str] = set()  # in lower case, as some disks have them
        self._said: set[str] = set()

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
        try:
            # A report's copies are passed on, so they must not tell where the films lie.
            if own := [it for it in self.entries.values() if not it.record.is_copy]:
                self.memo.films = self.index.known
                self.memo.measured = {it.files.stem: it.state for it in own}
                self.memo.drawn = {it: self.memo.drawn.get(it, "") for it in self.memo.measured}
                self.memo.save(self.path)
        finally:
            self._file_lock.release()

    def read(self, digest: str) -> Result:
        """Return a film's record as it is stored."""
        entry = self.entries[digest]
        if not entry.record.film.had_file((stored := read_result(entry.files.record)).image_sha256):
            raise LabelError(f"{entry.files.record}: is now another film's; run the command again")
        return stored

    def refresh(self, digest: str) -> None:
        """Bring a record up to date, if another program has changed it or its film has moved."""
        with self.lock:
            entry = self.entries[digest]
            state = self._state(entry)
            if state == (entry.state or self.memo.measured.get(entry.files.stem)):
                entry.state = state
            else:
                self.save(digest, self.read(digest))

    def apply(self, digest: str, *edits: Edit) -> Result:
        """Make a person's edits to a film's record, and return it with all that follows."""
        with self.lock:
            self.refresh(digest)
            return self.save(digest, self.read(digest).apply(*edits))

    def save(self, digest: str, result: Result) -> Result:
        """Store a film's record with what was changed in its LabelMe file, and its findings."""
        with self.lock:
            entry, before = self.entries[digest], self.entries[digest].record
            result, can_offer = self._with_labelme_changes(entry.files, result)
            result = self._with_present_file(digest, result)
            found = with_findings(
                result, self.schema, self.tracer, lambda: self._film_or_none(digest)
            )
            if result.given == before.given:
                found = _with_other_models_values(found, result)
            if (found.given, found.prediction) != (before.given, before.prediction):
                self.changed.add(digest)
            erase_cleared_details(entry.files, before, found)
            return self._store(entry, found, can_offer)

    def add(self, film: Path, result: Result) -> Result:
        """Store the first record of a film, which has its findings."""
        digest, place = result.image_sha256 or "", real_place(film)
        with self.lock:
            image, short = self.names.get(place, (film.name, film.name))
            entry = FilmEntry(self.free_files(short, digest), result, image, place, digest)
            self.waiting.take_back_labelme(digest, entry.files)
            result = self._store(entry, result, False)
            self.enter(digest, entry)
            self.waiting.remove_remains(result.film)
            return self.save(digest, result) if entry.files.labelme.exists() else result

    def add_copy(self, film: Path, stem: str, result: Result) -> None:
        """Store the copy of a result that a report shows, which has its findings.

        It takes the place of any earlier copy of that film, or with that stem.
        """
        digest = result.image_sha256 or ""
        for key, entry in list(self.entries.items()):
            if result.film.had_file(key) or entry.files.stem.casefold() == stem.casefold():
                if self._has_changes(files := entry.files):
                    retire(files, "is a report's copy, so the changes in it are not taken")
                elif (key, files.stem) == (digest, stem):
                    continue
                self.leave(key).files.remove()
        files = FilmFiles(self.path, stem)
        if digest not in self.entries and not self._is_free(files, digest):
            files = self.free_files(result.image, digest)
        given = replace(result.given, patient_rows=(), spacing_row=None)  # they name folders
        copy = replace(result, film=replace(result.film, path=None), given=given, is_copy=True)
        entry = FilmEntry(files, copy, result.image, film, self.index.digest(film))
        self._store(entry, copy, files.labelme.exists())
        self.enter(digest, entry)

    def offer_for_labelme(self, digest: str) -> None:
        """Start a film's LabelMe file. From then on it follows the record."""
        with self.lock:
            entry = self.entries[digest]
            if not entry.files.labelme.exists():
                self.refresh(digest)
                write_labelme(entry.files.labelme, self.read(digest), self.schema)
                entry.state = self._state(entry)

    def free_files(self, image: str | None, digest: str, own: FilmFiles | None = None) -> FilmFiles:
        """Return the best stem that is neither another film's, nor that of a user's own file."""
        candidates = (FilmFiles(self.path, stem) for stem in stems_for(image))
        return next(files for files in candidates if files == own or self._is_free(files, digest))

    def name_of(self, film: Path) -> str:
        """Return the name under which the folder shows a film."""
        return self.names.get(real_place(film), [film.name])[0]

    def enter(self, digest: str, entry: FilmEntry) -> None:
        """Count a film whose files lie in the folder."""
        self.entries[digest] = entry
        self._stems.add(entry.files.stem.casefold())

    def leave(self, digest: str) -> FilmEntry:
        """Count a film no more, and free its stem."""
        self._stems.discard((entry := self.entries.pop(digest)).files.stem.casefold())
        return entry

    def warn_once(self, line: str) -> None:
        """Log a line, unless this command has done so already."""
        if line not in self._said:
            self._said.add(line)
            _log.warning(line)

    @cached_property
    def _place(self) -> Path:
        return self.path.resolve()

    def _open(self) -> None:
        self.memo = Memo.load(self.path, self.memo.rules)
        self.index = FilmIndex(self.memo.films)
        resolved = cache(lambda way: (self._place / way).resolve())
        records = recovered(self.path, self.schema, self.waiting, self._unchanged)
        for files, result, was_joined in records:
            above, name = posixpath.split(result.path or "")
            film = resolved(above) / name if name else None
            entry = FilmEntry(files, _without_findings(result), result.image, film)
            self.enter(digest := result.image_sha256 or files.stem, entry)
            if was_joined:
                self.changed.add(digest)

    def _unchanged(self, record: Path) -> Result | None:
        state = self.memo.measured.get(record.stem, "")
        return read_without_findings(record) if state.startswith(f"{stamp_of(record)};") else None

    def _state(self, entry: FilmEntry) -> str:
        files, way = entry.files, entry.film and self._way_to(entry.film)
        stamps = stamp_of(files.record), stamp_of(files.labelme)
        return ";".join(map(str, (*stamps, entry.sha256, entry.image, way)))

    def _store(self, entry: FilmEntry, result: Result, can_offer: bool) -> Result:
        if entry.is_there and entry.film and not entry.record.is_copy:
            facts = replace(result.film, image=entry.image, path=self._way_to(entry.film))
            result = replace(result, film=facts, is_copy=False)
        write_if_changed(entry.files.record, content := as_json(result))
        entry.record = _without_findings(result)
        if result.holds_work and not result.is_copy:
            write_if_changed(entry.files.backup, content)
        else:
            entry.files.backup.unlink(missing_ok=True)
        if can_offer:
            write_labelme(entry.files.labelme, result, self.schema)
        entry.state = self._state(entry)
        return result

    def _with_present_file(self, digest: str, result: Result) -> Result:
        """Note the file that holds the film now, and its pixels if an earlier release did not."""
        old, sha256 = result.film, self.entries[digest].sha256
        is_noted = old.pixels_sha256 and old.image_sha256 == sha256
        if is_noted or not (film := self._film_or_none(digest)):
            return result
        new = FilmFacts.of(film)
        earlier = {*old.earlier_sha256, old.image_sha256 or sha256} - {sha256}
        # An anonymiser may drop the spacing, and a reviewed film keeps the one that it had.
        is_restated = earlier and new.stated_scale.mm and not result.is_reviewed_or_calibrated
        facts = replace(
            old,
            image_sha256=sha256,
            pixels_sha256=new.pixels_sha256,
            earlier_sha256=tuple(sorted(filter(None, earlier))),
            stated_scale=new.stated_scale if is_restated else old.stated_scale,
        )
        return replace(result, film=facts)

    def _is_free(self, files: FilmFiles, digest: str) -> bool:
        if files.stem.casefold() in self._stems or files.record.exists():
            return False
        return not files.labelme.exists() or film_of_labelme(files.labelme) == digest

    def _has_changes(self, files: FilmFiles) -> bool:
        try:
            result = read_record(files.record, self.schema)
        except LabelError:
            return True
        return not _is_as_measured(result) or result.reviewed != read_result(files.record).reviewed

    def _with_labelme_changes(self, files: FilmFiles, result: Result) -> tuple[Result, bool]:
        """Also tell whether the LabelMe file is to be brought in line with the result."""
        if not (path := files.labelme).exists():
            return result, False
        try:
            merge = with_labelme_changes(result, path, self.schema)
        except LabelError as error:
            self.warn_once(f"warning: left alone {error}")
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
        if self.index.digest(entry.film) != entry.sha256:
            raise FilmError(f"{entry.film}: has changed meanwhile; run the command again")
        return film

    def _film_or_none(self, digest: str) -> Film | None:
        with suppress(FilmError):
            return self.film(digest)
        return None


def _without_findings(result: Result) -> Result:
    return replace(result, findings=Findings(is_plausible=result.findings.is_plausible))


def _is_as_measured(result: Result) -> bool:
    before = result.measured_from
    return before is not None and replace(before, release=__version__) == result.basis


def _with_other_models_values(found: Result, stored: Result) -> Result:
    """Keep the values that this schema cannot compute, for as long as they hold."""
    names = {it.name for it in found.measurements}
    others = [it for it in stored.measurements if it.name not in names]
    if not (others and _is_as_measured(stored)):
        return found
    findings = replace(found.findings, measurements=(*found.measurements, *others))
    return replace(found, findings=findings)
