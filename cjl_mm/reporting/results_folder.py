"""The files that ``cjl predict`` leaves."""

import logging
import os
from collections.abc import Collection
from itertools import count
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.io import (
    OVERLAY_SUFFIX,
    REPORT_SUFFIX,
    Result,
    remove_partial_files,
    sha256_of,
    write_result,
)
from cjl_mm.reporting._batch_tables import ROWS_BY_TABLE
from cjl_mm.reporting._ledger import Ledger
from cjl_mm.reporting._svg import write_svg
from cjl_mm.reporting.csv_table import write_rows
from cjl_mm.reporting.labelme import update_labelme_spacing, write_labelme
from cjl_mm.reporting.overlay import draw_overlay
from cjl_mm.reporting.pdf import write_report
from cjl_mm.reporting.png import write_png

FORMATS = ("json", "csv", "png", "pdf", "labelme", "svg")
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
            self._write_tables()  # also after an interruption: the finished films keep their rows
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
        wanted = [self._path(kind, stem) for kind in _FILE_NAMES if kind in self.formats]
        if "labelme" in self.formats:
            wanted.append(self._path("labelme", stem).with_suffix(".json"))
        return (
            record.settings == settings
            and all(path.exists() for path in [film, *wanted])
            and record.image_sha256 == sha256_of(film)
        )

    def add(self, film: np.ndarray, result: Result, settings: str = "") -> None:
        """Write one film's files. ``settings`` stands for all else that decided the result."""
        stem = self._claim_stem(result)
        # Files of an earlier call are written again, so that none is left out of date.
        formats = {
            kind for kind in _FILE_NAMES if kind in self.formats or self._path(kind, stem).exists()
        }
        self._ledger.write(stem, result, formats)
        if "json" in formats:
            write_result(self._path("json", stem), result)
        if "labelme" in formats:
            for_labelme = self._path("labelme", stem).with_suffix(".json")
            if for_labelme.exists():  # it may hold a user's corrections
                update_labelme_spacing(for_labelme, result)
            else:
                write_labelme(for_labelme, film, result)
        if "svg" in formats:
            write_svg(self._path("svg", stem), film, result, self.schema)
        if formats & {"png", "pdf"}:
            overlay = draw_overlay(film, result, self.schema)
            if "png" in formats:
                write_png(self._path("png", stem), overlay, result)
            if "pdf" in formats:
                write_report(self._path("pdf", stem), overlay, result, self.schema)
        self._ledger.write(stem, result, formats, settings)

    def _write_tables(self) -> None:
        wanted = "csv" in self.formats or any((self.folder / it).exists() for it in ROWS_BY_TABLE)
        if not (wanted and self._ledger.records):
            return
        for name, rows_of in ROWS_BY_TABLE.items():
            if self._ledger.was_edited(path := self.folder / name):
                kept = self._ledger.set_aside(path, sha256_of(path))
                _log.warning(f"warning: {path}: is written anew; the earlier one is now {kept}")
            write_rows(path, rows_of(self._ledger.all_results()))
            self._ledger.sign(path)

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
        return stem

    def _set_aside_if_changed(self, stem: str, result: Result) -> None:
        digest = self._ledger.records[stem].image_sha256 or ""
        paths = [self._path(kind, stem) for kind in _FILE_NAMES]
        paths.append(self._path("labelme", stem).with_suffix(".json"))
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
        paths = [self._path(kind, stem) for kind in _FILE_NAMES]
        digest = (result.image_sha256 or "").encode()
        return all(digest and digest in path.read_bytes() for path in paths if path.exists())

    def _path(self, kind: str, stem: str) -> Path:
        return self.folder / _FILE_NAMES[kind].format(stem)
