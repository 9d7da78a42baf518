"""Keep the pictures and tables of a results folder in line with its records."""

import hashlib
import logging
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from cjl_mm.exceptions import CJLError, FilmError
from cjl_mm.findings import schema_of
from cjl_mm.io import Result, atomic_path, sha256_of, write_atomically
from cjl_mm.io.labels.earlier_folders import CACHE_FOLDER
from cjl_mm.io.labels.records import is_our_table
from cjl_mm.notices import Notice
from cjl_mm.reporting.overlay import draw_overlay, write_png
from cjl_mm.reporting.study_tables import PATIENTS, TABLES, FilmRows, table_content
from cjl_mm.reporting.svg import write_svg
from cjl_mm.results import ResultsFolder
from cjl_mm.results.layout import PICTURES, FilmFiles, keep_a_copy

FORMATS = ("json", "csv", "png", "pdf", "labelme", "svg", "sheet", "xlsx", PATIENTS)
_log = logging.getLogger(__name__)


@dataclass
class _Known:
    """What was made of a record, which holds for as long as its files' ``signature`` does."""

    signature: object
    rows: FilmRows
    is_drawn: bool = False


class Outputs:
    """Derive a folder's other files from its records. None of them is ever read back.

    A file that an earlier call wrote is kept up to date too. Leaving a ``with`` block finishes
    them all, or after an interruption the tables alone. Threads may share it.

    Args:
        formats: Which of the ``FORMATS`` are asked for.
        films: The digests of the films that it covers, if not all of the folder's.
    """

    def __init__(
        self, folder: ResultsFolder, formats: Collection[str], films: Collection[str] | None = None
    ) -> None:
        self.folder = folder
        self.formats = {*formats, "sheet"} if PATIENTS in formats else formats
        self.films = folder.entries if films is None else films
        self._known: dict[str, _Known] = {}
        self._blocked: set[Path] = set()
        self._schema_digest = hashlib.sha256(repr(folder.schema).encode())
        self._lock = threading.RLock()

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.catch_up()
        else:
            self.write_tables()  # the films that were finished keep their rows

    def draw(
        self, digest: str, formats: Collection[str] = (), pixels: np.ndarray | None = None
    ) -> None:
        """Draw a film's pictures that are out of date, and those of ``formats`` that it lacks."""
        with self._lock:
            result, known = self._read(digest)
            files = self.folder.entries[digest].files
            (stamp := self._schema_digest.copy()).update(replace(result, path=None).to_json())
            before = files.stamp.read_bytes() if files.stamp.exists() else None
            present = {kind for kind in PICTURES if files.picture(kind).exists()}
            # The film's copy for LabelMe shows no points, so it is never out of date.
            outdated = present - {"labelme"} if before != stamp.digest() else set()
            if "labelme" in formats:
                self.folder.offer_for_labelme(digest)
            if kinds := outdated | (PICTURES.keys() & formats) - present:
                try:
                    pixels = self.folder.film(digest).pixels if pixels is None else pixels
                except FilmError:
                    self._withdraw(map(files.picture, outdated if before else ()))
                else:
                    files.stamp.unlink(missing_ok=True)
                    if not self._draw(files, kinds, pixels, result):
                        return
                    files.stamp.parent.mkdir(exist_ok=True)
                    files.stamp.write_bytes(stamp.digest())
            known.is_drawn = True

    def catch_up(self) -> None:
        """Bring every file up to date. If another program holds one, name it in a ``CJLError``."""
        with self._lock:
            for digest in list(self.films):
                if not ((known := self._still_known(digest)) and known.is_drawn):
                    self.draw(digest)
            self.write_tables()
            self.require_written(*sorted(self._blocked))

    def write_tables(self) -> None:
        """Write the tables that are asked for, or that an earlier call left."""
        with self._lock:
            places = {name: self.table(name) for names in TABLES.values() for name in names}
            wanted = [
                name
                for kind, names in TABLES.items()
                for name in names
                if any(places[it].exists() for it in names) or (kind in self.formats and self.films)
            ]
            entries = self.folder.entries
            in_order = sorted(self.films, key=lambda it: entries[it].files.stem) if wanted else []
            rows = [(self._still_known(it) or self._read(it)[1]).rows for it in in_order]
            for name in wanted:
                content = table_content(name, rows, self.folder.schema, PATIENTS in self.formats)
                with self._unless_blocked(places[name]):
                    self._write_table(name, content)

    def table(self, name: str) -> Path:
        """Return where a table lies: under its name, unless a user's own file has that."""
        first = self.folder.path / name
        paths = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
        return next(it for it in paths if not it.exists() or is_our_table(it))

    def require_written(self, *files: Path) -> None:
        """Raise ``CJLError`` if another program has kept any of these from being replaced."""
        if blocked := [str(file) for file in files if file in self._blocked]:
            raise CJLError(
                f"{', '.join(blocked)}: cannot be replaced, and is out of "
                "date; close the program that has it open, and run this again"
            )

    def _read(self, digest: str) -> tuple[Result, _Known]:
        with self.folder.lock:
            result, signature = self.folder.read(digest), self._signature(digest)
        shown, entry = result, self.folder.entries[digest]
        if entry.film and not entry.is_there:
            shown = replace(result, warnings=(Notice.of("film_gone"), *result.warnings))
        self._known[digest] = _Known(signature, FilmRows.of(shown, self.folder.schema))
        return result, self._known[digest]

    def _still_known(self, digest: str) -> _Known | None:
        known = self._known.get(digest)
        return known if known and known.signature == self._signature(digest) else None

    def _signature(self, digest: str) -> object:
        entry = self.folder.entries[digest]
        files = (it.stat() for it in (entry.files.record, entry.files.labelme) if it.exists())
        return entry.revision, [(it.st_mtime_ns, it.st_size) for it in files]

    def _draw(self, files: FilmFiles, kinds: set[str], pixels: np.ndarray, result: Result) -> bool:
        """Tell whether all of the pictures could be written."""
        schema = schema_of(result, self.folder.schema)
        overlay = draw_overlay(pixels, result, schema) if kinds & {"png", "pdf"} else pixels
        for kind in sorted(kinds):
            with self._unless_blocked(path := files.picture(kind)):
                if kind == "svg":
                    write_svg(path, pixels, result, schema)
                elif kind == "pdf":
                    from cjl_mm.reporting.film_report import write_report  # slow to import

                    write_report(path, overlay, result, schema)
                else:
                    write_png(path, overlay if kind == "png" else pixels)
        return self._blocked.isdisjoint(map(files.picture, kinds))

    def _withdraw(self, pictures: Iterable[Path]) -> None:
        for path in pictures:
            kept = keep_a_copy(self.folder.path, path)
            path.unlink()
            _log.warning(f"warning: {path}: is out of date, and its film is gone; it is now {kept}")

    def _write_table(self, name: str, content: Iterable[bytes]) -> None:
        path = self.table(name)
        signature = self.folder.path / CACHE_FOLDER / f"{path.name}.sha256"
        if path.name != name and not path.exists():
            _log.warning(f"hint: {path.with_name(name)}: is not ours, so that table is {path.name}")
        with atomic_path(path) as partial:
            with partial.open("wb") as file:
                file.writelines(content)
            digest = sha256_of(partial)
            unedited = digest, signature.exists() and signature.read_bytes().decode("latin-1")
            if path.exists() and sha256_of(path) not in unedited:
                kept = keep_a_copy(self.folder.path, path)
                _log.warning(f"warning: {path}: is written anew; the earlier one is now {kept}")
        write_atomically(signature, digest)

    @contextmanager
    def _unless_blocked(self, path: Path) -> Iterator[None]:
        """Let only this file wait if another program holds it, as a spreadsheet does on Windows."""
        try:
            yield
            self._blocked.discard(path)
        except PermissionError:
            self._blocked.add(path)
