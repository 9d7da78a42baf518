"""Bring the records of a folder into order on opening it: old, damaged and doubled ones."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import jiter
import msgspec

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io import RESULT_FORMAT, Result, read_result, remove_partial_files, write_result
from cjl_mm.io.films.finder import CACHE_FOLDER, LABELME_FOLDER
from cjl_mm.io.records import migrations
from cjl_mm.io.records.reading import merge_records, read_record, stored_results
from cjl_mm.io.records.storage import from_fields
from cjl_mm.results.layout import FilmFiles, keep_a_copy
from cjl_mm.results.superseded import INCOMPLETE, WaitingRecords, finish_move, retire

_log = logging.getLogger(__name__)


def recovered(
    folder: Path, schema: Schema, waiting: WaitingRecords, known: Callable[[Path], Result | None]
) -> Iterator[tuple[FilmFiles, Result, bool]]:
    """Yield each film's one record, whole and in today's form, and whether it gained a copy's work.

    ``known`` returns the result of a file that is unchanged since it was brought up to date.
    """
    hidden = folder / CACHE_FOLDER
    for place in (folder, folder / LABELME_FOLDER, hidden, *hidden.glob("*/")):
        remove_partial_files(place)
    migrations.move_superseded_files(folder)
    finish_move(folder)
    by_film: dict[object, dict[FilmFiles, Result]] = defaultdict(dict)
    for file, stored in stored_results(folder, known := cache(known)):
        files = FilmFiles(folder, file.stem)
        if result := _repaired(files, waiting) if isinstance(stored, LabelError) else stored:
            if not (result.measured_from or known(file)):
                result = _migrated(file, result, waiting, schema)
            by_film[result.image_sha256 or file][files] = result.without_outlines()
    migrations.remove_cached_results(folder)
    for records in by_film.values():
        yield (*records.popitem(), False) if len(records) == 1 else _joined(list(records), schema)


def _migrated(file: Path, result: Result, waiting: WaitingRecords, schema: Schema) -> Result:
    result = migrations.upgraded(file, result)
    if left_behind := waiting.of(result.image_sha256):
        with suppress(LabelError):
            result = migrations.with_waiting_work(result, read_record(left_behind.record, schema))
    times = file.stat() if file.exists() else None
    write_result(file, result)
    if times:  # they tell which of a film's two records is the newer
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    return result


def _joined(rivals: list[FilmFiles], schema: Schema) -> tuple[FilmFiles, Result, bool]:
    """Keep one of a film's records, with the corrections of all."""
    records = {it.record: read_result(it.record) for it in rivals}
    for file in records:
        with suppress(LabelError):
            records[file] = read_record(file, schema)
    best, result = merge_records(records)
    write_result(best, result)
    for files in rivals:
        if files.record != best:
            retire(files, f"shows the same film as {best.name}")
    return FilmFiles(best.parent, best.stem), result, result != records[best]


def _repaired(files: FilmFiles, waiting: WaitingRecords) -> Result | None:
    """Replace a damaged record by what is left of it, or by its backup if landmarks are lost."""
    remains = _remains_of(files.record)
    damaged = f"warning: {files.record}: is damaged, and is kept as"
    damaged += f" {keep_a_copy(files.folder, files.record)}"
    if remains and remains.model != INCOMPLETE:
        write_result(files.record, remains)
        _log.warning(f"{damaged}; all of its landmarks are saved")
        return remains
    for backup in (files.backup, files.folder / CACHE_FOLDER / files.record.name):
        with suppress(LabelError):
            result = read_result(backup)
            if remains is None or result.film.had_file(remains.image_sha256):
                write_result(files.record, result := migrations.upgraded(files.record, result))
                _log.warning(f"{damaged}; it is restored from its backup")
                return result
    if remains:
        waiting.keep_remains(files.stem, remains)
    if files.labelme.exists():
        keep_a_copy(files.folder, files.labelme)
    files.remove()
    saved = len(remains.landmarks) if remains else 0
    _log.warning(f"{damaged}; {saved} landmarks are saved, and predicting its film makes it again")
    return None


def _remains_of(file: Path) -> Result | None:
    """Read the beginning of a record that was cut short."""
    try:
        stored = jiter.from_json(file.read_bytes(), partial_mode=True)
        if problem := RESULT_FORMAT.version_problem(stored):
            raise LabelError(f"{file}: {problem}")
        keys = list(stored)
        is_whole = "landmarks" in keys[:-1]
        # The last value may end in the middle of a number.
        last = stored.pop(keys[-1])
        if not is_whole:
            landmarks = last[:-1] if keys[-1] == "landmarks" else []
            stored |= dict(landmarks=landmarks, model=INCOMPLETE, reviewed=False)
        stored |= dict(measurements=(), contours=(), measured_from=None, warnings=())
        result = from_fields(stored)
    except (LookupError, TypeError, ValueError, msgspec.MsgspecError):
        return None
    if result.image_sha256 is None:
        return None  # nothing tells which film it is for
    return replace(result, findings=replace(result.findings, measured_from=result.basis))
