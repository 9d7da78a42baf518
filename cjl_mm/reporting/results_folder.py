"""The files that ``cjl predict`` leaves."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.findings import keeping_corrections, measured
from cjl_mm.io import (
    OVERLAY_SUFFIX,
    REPORT_SUFFIX,
    Result,
    read_result,
    remove_partial_files,
    sha256_of,
    write_result,
)
from cjl_mm.reporting._batch_tables import Row, batch_tables
from cjl_mm.reporting._ledger import Ledger
from cjl_mm.reporting._svg import write_svg
from cjl_mm.reporting.csv_table import table_writer
from cjl_mm.reporting.labelme import update_labelme_spacing, write_labelme
from cjl_mm.reporting.overlay import draw_overlay
from cjl_mm.reporting.pdf import write_report
from cjl_mm.reporting.png import write_png

FORMATS = ("json", "csv", "png", "pdf", "labelme", "svg", "sheet")
_FILE_NAMES = dict(
    json="{}.json",
    png="{}" + OVERLAY_SUFFIX,
    pdf="{}" + REPORT_SUFFIX,
    labelme="labelme/{}.png",
    svg="{}.tracing.svg",
)
_LONGEST_STEM = 200  # bytes; file systems allow 255 with the suffix
_log = logging.getLogger(__name__)


class ResultsFolder:
    """Write each film's files as it comes, and the folder's tables on leaving a ``with`` block.

    The block holds a lock on the folder, so a second writer raises ``CJLError``.
    """

    def __init__(self, folder: Path, schema: Schema, formats: Collection[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.schema = schema
        self.formats = formats
        self._ledger = Ledger(folder)
        self._stem_by_path: dict[str | None, str] = {}
        self._path_by_stem: dict[str, str | None] = {}  # in lower case, as some disks have names
        self._stems_of_this_call: set[str] = set()

    def __enter__(self) -> "ResultsFolder":
        self._ledger.open()
        for folder in (self.folder, self.folder / "labelme", self._ledger.folder):
            remove_partial_files(folder)
        for stem, record in self._ledger.records.items():
            self._path_by_stem[stem.casefold()] = record.path
            if record.path:
                self._stem_by_path[record.path] = stem
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.write_tables()  # also after an interruption: the finished films keep their rows
        finally:
            self._ledger.close()

    @property
    def films(self) -> list[Path]:
        """The films of earlier calls that still exist."""
        paths = ((self.folder / path).resolve() for path in self._stem_by_path if path)
        return [path for path in paths if path.exists()]

    def path_of(self, film: Path) -> str:
        """Return a film's path as a result here states it."""
        try:
            return Path(os.path.relpath(film.resolve(), self.folder.resolve())).as_posix()
        except ValueError:  # on another drive
            return film.resolve().as_posix()

    def is_current(self, film: Path, settings: str) -> bool:
        """Tell whether all of a film's files are here, made from its content and these settings."""
        if (stem := self._stem_by_path.get(self.path_of(film))) is None:
            return False
        record = self._ledger.records[stem]
        wanted = [self.file(kind, stem) for kind in _FILE_NAMES if kind in self.formats]
        if "labelme" in self.formats:
            wanted.append(self.file("labelme", stem).with_suffix(".json"))
        return (
            record.settings == settings
            and all(path.exists() for path in [film, *wanted])
            and record.image_sha256 == sha256_of(film)
        )

    def add(self, film: np.ndarray, result: Result, settings: str = "") -> None:
        """Write one film's files. ``settings`` stands for all else that decided the result.

        What a person corrected or calibrated in the film's earlier result is kept.
        """
        stem = self._claim_stem(result)
        if (earlier := self._earlier(stem)) and (earlier.is_edited or earlier.calibration):
            result = measured(keeping_corrections(result, earlier), self.schema)
        self.save(stem, result)
        self.draw(stem, film, result)
        self.finish(stem, result, settings)

    def stem_of(self, film: Path) -> str | None:
        """Return the stem of a film's JSON result, if it has one that was made from its content."""
        stem = self._stem_by_path.get(self.path_of(film))
        if stem is None or not (film.is_file() and self.file("json", stem).exists()):
            return None
        return stem if self._ledger.records[stem].image_sha256 == sha256_of(film) else None

    def save(self, stem: str, result: Result) -> None:
        """Write a result's JSON file. Its other files count as out of date until ``finish``."""
        self._ledger.write(stem, result, formats := self._formats_of(stem))
        if "json" in formats:
            write_result(self.file("json", stem), result)

    def finish(self, stem: str, result: Result, settings: str) -> None:
        """Record that all of a stem's files show this result."""
        self._ledger.write(stem, result, self._formats_of(stem), settings)

    def is_finished(self, stem: str) -> bool:
        """Tell whether all of a stem's files show its result."""
        return bool(self._ledger.records[stem].settings)

    def draw(self, stem: str, film: np.ndarray, result: Result, also: Collection[str] = ()) -> None:
        """Write a result's files but for its JSON, with any further formats in ``also``."""
        formats = {*self._formats_of(stem), *also}
        if "labelme" in formats:
            for_labelme = self.file("labelme", stem).with_suffix(".json")
            if for_labelme.exists():  # it may hold a user's corrections
                update_labelme_spacing(for_labelme, result)
            else:
                write_labelme(for_labelme, film, result)
        if "svg" in formats:
            write_svg(self.file("svg", stem), film, result, self.schema)
        if formats & {"png", "pdf"}:
            overlay = draw_overlay(film, result, self.schema)
            if "png" in formats:
                write_png(self.file("png", stem), overlay, result)
            if "pdf" in formats:
                write_report(self.file("pdf", stem), overlay, result, self.schema)

    def write_tables(self) -> None:
        """Write the tables that are asked for, or that an earlier call left, from every result."""
        tables = batch_tables(self.schema)
        kinds = {*self.formats, *(it.kind for it in tables if (self.folder / it.name).exists())}
        tables = [table for table in tables if table.kind in kinds and self._ledger.records]
        with ExitStack() as stack:
            writers = [stack.enter_context(self._table_writer(table.name)) for table in tables]
            for table, write in zip(tables, writers, strict=True):
                write(table.head)
            # One result at a time, so that a large folder needs no more memory than a small one.
            for result in self._ledger.all_results() if tables else ():
                for table, write in zip(tables, writers, strict=True):
                    write(table.rows_of(result))

    @contextmanager
    def _table_writer(self, name: str) -> Iterator[Callable[[Iterable[Row]], None]]:
        if self._ledger.was_edited(path := self.folder / name):
            kept = self._ledger.set_aside(path, sha256_of(path))
            _log.warning(f"warning: {path}: is written anew; the earlier one is now {kept}")
        with table_writer(path) as write:
            yield write
        self._ledger.sign(path)

    def _formats_of(self, stem: str) -> set[str]:
        # Files of an earlier call are written again, so that none is left out of date.
        return {
            kind for kind in _FILE_NAMES if kind in self.formats or self.file(kind, stem).exists()
        }

    def _earlier(self, stem: str) -> Result | None:
        if not (path := self.file("json", stem)).exists():
            return None
        try:
            return read_result(path)
        except LabelError:  # it may still hold corrections that a person can rescue
            kept = self._ledger.set_aside(path, sha256_of(path))
            _log.warning(f"warning: {path}: is damaged, and is written anew; it is now {kept}")
            return None

    def _claim_stem(self, result: Result) -> str:
        """Take the stem that the film has here, else its own, else STEM-2, STEM-3, and so on."""
        if stem := self._stem_by_path.get(result.path):
            self._set_aside_if_changed(stem, result)
        else:
            base = Path(result.image or "film").stem.lstrip(".") or "film"
            while len(os.fsencode(base)) > _LONGEST_STEM:
                base = base[:-1]
            stems = (base if number == 1 else f"{base}-{number}" for number in count(1))
            stem = next(candidate for candidate in stems if self._is_free(candidate, result))
        self._stems_of_this_call.add(stem.casefold())
        if result.path:
            self._stem_by_path[result.path] = stem
        return stem

    def _set_aside_if_changed(self, stem: str, result: Result) -> None:
        digest = self._ledger.records[stem].image_sha256 or ""
        paths = [self.file(kind, stem) for kind in _FILE_NAMES]
        paths.append(self.file("labelme", stem).with_suffix(".json"))
        if digest != result.image_sha256 and (
            kept := [self._ledger.set_aside(path, digest) for path in paths if path.exists()]
        ):
            _log.warning(
                f"warning: {result.image}: has changed; its earlier files are in {kept[0].parent}"
            )

    def _is_free(self, stem: str, result: Result) -> bool:
        """Tell whether all files of a stem are this film's. Each format holds its film's digest."""
        if stem.casefold() in self._stems_of_this_call:
            return False
        if stem.casefold() in self._path_by_stem:
            # A film that has moved takes its stem along.
            record, before = self._ledger.records.get(stem), self._path_by_stem[stem.casefold()]
            is_same = record and result.image_sha256 and record.image_sha256 == result.image_sha256
            if not is_same or (before and (self.folder / before).exists()):
                return False
            self._stem_by_path.pop(before, None)
        paths = [self.file(kind, stem) for kind in _FILE_NAMES]
        digest = (result.image_sha256 or "").encode()
        return all(digest and digest in path.read_bytes() for path in paths if path.exists())

    def file(self, kind: str, stem: str) -> Path:
        """Return the path of a stem's file in one of the formats."""
        return self.folder / _FILE_NAMES[kind].format(stem)


def distinct_names(paths: list[Path]) -> dict[Path, str]:
    """Name each film by its file, with as many of its folders as tell it from its namesakes."""
    namesakes: dict[str, list[Path]] = {}
    for path in paths:
        namesakes.setdefault(path.name, []).append(path)
    names: dict[Path, str] = {}
    for group in namesakes.values():
        parts = [path.absolute().parts for path in group]
        depth = 1
        while len({own_parts[-depth:] for own_parts in parts}) < len(group):
            depth += 1
        names |= {
            path: "/".join(own_parts[-depth:]) for path, own_parts in zip(group, parts, strict=True)
        }
    return {path: names[path] for path in paths}
