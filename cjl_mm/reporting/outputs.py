"""Keep the pictures and tables of a results folder in line with its records."""

import hashlib
import logging
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from cjl_mm.exceptions import CJLError, FilmError
from cjl_mm.findings import schema_of
from cjl_mm.io import Result, atomic_path, sha256_of, write_atomically
from cjl_mm.io.films.finder import CACHE_FOLDER
from cjl_mm.io.films.index import stamp_of
from cjl_mm.io.own_files import is_our_table
from cjl_mm.notices import Notice
from cjl_mm.reporting.overlay import draw_overlay, write_overlay, write_png
from cjl_mm.reporting.study_tables import (
    LONG_TABLES,
    PATIENTS,
    SHEETS,
    TABLES,
    FilmRows,
    names_patients,
    table_content,
    without_patients,
)
from cjl_mm.reporting.svg import write_svg
from cjl_mm.results import ResultsFolder
from cjl_mm.results.layout import PICTURES, FilmFiles, keep_a_copy

FORMATS = ("json", "csv", "png", "pdf", "labelme", "svg", "sheet", "xlsx", PATIENTS)
_PATH_LINE = re.compile(rb'\n "path": .*')  # in a record, and in no picture
_log = logging.getLogger(__name__)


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
        self._rows: dict[str, tuple[str, FilmRows]] = {}  # each with the state of its record
        self._blocked: set[Path] = set()
        self._lock, self._pdf_lock = threading.RLock(), threading.Lock()
        self._film_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.catch_up()
        elif self._rows or not issubclass(kind, Exception):
            self.write_tables()  # finished films get their rows, and a cleared name goes

    def is_drawn(self, digest: str) -> bool:
        """Tell, without reading its record, whether a film's pictures are there and current."""
        entry = self.folder.entries[digest]
        asked = [entry.files.picture(kind) for kind in PICTURES if kind in self.formats]
        asked += [entry.files.labelme] if "labelme" in self.formats else []
        return self.folder.memo.drawn.get(entry.files.stem) == entry.state and all(
            map(stamp_of, asked)
        )

    def draw(
        self,
        digest: str,
        formats: Collection[str] = (),
        pixels: np.ndarray | None = None,
        saved: Result | None = None,
    ) -> None:
        """Draw a film's pictures that are out of date, and those of ``formats`` that it lacks.

        Its ``pixels``, and its record if it was just ``saved``, spare reading them again.
        """
        folder, entry = self.folder, self.folder.entries[digest]
        with self._film_locks[digest]:
            with folder.lock:
                if "labelme" in formats:
                    folder.offer_for_labelme(digest)
                folder.refresh(digest)
                is_current = saved and (saved.given, saved.film) == (
                    entry.record.given,
                    entry.record.film,
                )
                result = saved if saved and is_current else folder.read(digest)
                files, state = entry.files, entry.state
                content = _PATH_LINE.sub(b"", files.record.read_bytes())
            self._tabulate(digest, state, result, "csv" in self.formats)
            stamp = hashlib.sha256(folder.memo.rules.encode() + content).digest()
            before = files.stamp.read_bytes() if files.stamp.exists() else None
            present = {kind for kind in PICTURES if files.picture(kind).exists()}
            # The film's copy for LabelMe shows no points, so it is never out of date.
            outdated = present - {"labelme"} if before != stamp else set()
            if kinds := outdated | (PICTURES.keys() & formats) - present:
                try:
                    pixels = folder.film(digest).pixels if pixels is None else pixels
                except FilmError:
                    self._withdraw(map(files.picture, outdated if before else ()))
                else:
                    files.stamp.unlink(missing_ok=True)
                    if not self._draw(files, kinds, pixels, result):
                        return
                    files.stamp.parent.mkdir(exist_ok=True)
                    files.stamp.write_bytes(stamp)
            folder.memo.drawn[files.stem] = state

    def catch_up(self) -> None:
        """Bring every file up to date. If another program holds one, name it in a ``CJLError``."""
        with self._lock:
            for digest in list(self.films):
                self.folder.refresh(digest)
                entry = self.folder.entries[digest]
                if self.folder.memo.drawn.get(entry.files.stem) != entry.state:
                    self.draw(digest)
            self.write_tables()
            self.require_written(*sorted(self._blocked))

    def write_tables(self) -> None:
        """Bring up to date the tables that are asked for, or that an earlier call left."""
        with self._lock:
            places = {name: self.table(name) for names in TABLES.values() for name in names}
            wanted = {
                name: places[name]
                for kind, names in TABLES.items()
                for name in names
                if any(places[it].exists() for it in names) or (kind in self.formats and self.films)
            }
            sheets = (it for it in wanted if it in SHEETS)
            named = {it for it in sheets if PATIENTS in self.formats or names_patients(wanted[it])}
            with self.folder.lock:
                entries = self.folder.entries
                in_order = sorted(self.films, key=lambda it: entries[it].files.stem)
                states = {digest: entries[digest].state for digest in in_order}

            def signature(name: str) -> str:
                sources = stamp_of(wanted[name]), name in named, [*states.values()]
                return hashlib.sha256(repr(sources).encode()).hexdigest()

            written = self.folder.memo.tables
            if not (outdated := [name for name in wanted if signature(name) != written.get(name)]):
                return
            with_lines = any(name in LONG_TABLES for name in outdated)
            rows = [self._rows_of(digest, with_lines) for digest in states]
            for name in outdated:
                written.pop(name, None)
                with self._unless_blocked(wanted[name]):
                    content = table_content(name, rows, self.folder.schema, name in named)
                    self._write_table(name, content)
                    written[name] = signature(name)

    def rows(self) -> dict[str, FilmRows]:
        """Return each film's part of the sheet, in their order."""
        with self.folder.lock:
            in_order = sorted(self.films, key=lambda it: self.folder.entries[it].files.stem)
        return {digest: self._rows_of(digest) for digest in in_order}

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

    def _rows_of(self, digest: str, with_lines: bool = False) -> FilmRows:
        with self.folder.lock:
            self.folder.refresh(digest)
            state = self.folder.entries[digest].state
            made_from, rows = self._rows.get(digest, (None, None))
            if rows and made_from == state and (rows.lines or not with_lines):
                return rows
            return self._tabulate(digest, state, self.folder.read(digest), with_lines)

    def _tabulate(self, digest: str, state: str, result: Result, with_lines: bool) -> FilmRows:
        entry = self.folder.entries[digest]
        if entry.film and not entry.is_there:
            warnings = Notice.of("film_gone"), *result.warnings
            result = replace(result, findings=replace(result.findings, warnings=warnings))
        rows = FilmRows.of(result, self.folder.schema, with_lines)
        self._rows[digest] = state, rows
        return rows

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

                    with self._pdf_lock:  # its fonts are shared
                        write_report(path, overlay, result, schema)
                elif kind == "png":
                    write_overlay(path, overlay)
                else:
                    write_png(path, pixels)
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
            written = signature.read_bytes().decode("latin-1") if signature.exists() else None
            if path.exists() and sha256_of(path) not in (digest, written):
                # The backup of a sheet that nobody is known to have edited gets no patients' names.
                is_ours = written is None and names_patients(path)
                kept = keep_a_copy(
                    self.folder.path, path, without_patients(path) if is_ours else None
                )
                _log.warning(f"warning: {path}: is written anew; the earlier one is now {kept}")
        write_atomically(signature, digest)

    @contextmanager
    def _unless_blocked(self, path: Path) -> Iterator[None]:
        """Note a file that another program has locked, as Excel does, and go on with the rest."""
        try:
            yield
            self._blocked.discard(path)
        except PermissionError:
            self._blocked.add(path)
