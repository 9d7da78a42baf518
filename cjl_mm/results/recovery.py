"""Bring the records of a folder into order on opening it: migrate old ones, repair damaged ones."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import jiter
import msgspec

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.findings import keeping_corrections
from cjl_mm.io import RESULT_FORMAT, Result, read_result, write_result
from cjl_mm.io.labels.earlier_folders import CACHE_FOLDER, upgraded
from cjl_mm.io.labels.records import (
    SUPERSEDED_FOLDER,
    precedence,
    read_record,
    stored_results,
    with_outside_edits,
)
from cjl_mm.results.layout import FilmFiles, keep_a_copy, waiting_room

INCOMPLETE = ""  # the model of a record that has lost some of its landmarks
_log = logging.getLogger(__name__)


def recovered(folder: Path, schema: Schema) -> Iterator[tuple[FilmFiles, Result]]:
    """Yield every record of a folder, once it is whole and in today's form."""
    if (earlier := folder / CACHE_FOLDER / SUPERSEDED_FOLDER).is_dir():
        _move_into(earlier, folder / SUPERSEDED_FOLDER)
    for file, stored in stored_results(folder):
        files = FilmFiles(folder, file.stem)
        result = _repaired(files) if isinstance(stored, LabelError) else stored
        if result and result.measured_from is None:
            result = _with_waiting_work(folder, upgraded(file, result), schema)
            times = file.stat() if file.exists() else None
            write_result(file, result)
            if times:  # they tell which of a film's two records is the newer
                os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
        if result:
            yield files, result
    for copy in (folder / CACHE_FOLDER).glob("*.json"):
        copy.unlink()


def waiting_for(folder: Path, digest: str) -> tuple[FilmFiles, Result] | None:
    """Return the record that a film left behind when another took its place."""
    waiting = [
        (precedence(file, result), FilmFiles(file.parent, file.stem), result)
        for file, result in stored_results(waiting_room(folder, digest))
        if isinstance(result, Result) and result.image_sha256 == digest
    ]
    return max(waiting, key=lambda it: it[0])[1:] if waiting else None


def retire(files: FilmFiles, reason: str) -> None:
    """Take a record out of its folder, and keep the files that a person may have worked on."""
    kept = [keep_a_copy(files.folder, it) for it in (files.labelme, files.record) if it.exists()]
    files.remove()
    _log.warning(f"warning: {files.record}: {reason}, and is now {kept[-1]}")


def _move_into(source: Path, target: Path) -> None:
    for path in sorted(source.rglob("*"), reverse=True):
        if path.is_dir():
            path.rmdir()
        else:
            (new := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            path.replace(new)
    source.rmdir()


def _with_waiting_work(folder: Path, result: Result, schema: Schema) -> Result:
    """Version 0.1 predicted a film afresh when it came back, and left its corrections behind."""
    if not result.holds_work and (waiting := waiting_for(folder, result.image_sha256 or "")):
        with suppress(LabelError):
            return keeping_corrections(result, read_record(waiting[0].record, schema))
    return result


def _repaired(files: FilmFiles) -> Result | None:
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
            if remains is None or remains.image_sha256 == result.image_sha256:
                write_result(files.record, result := with_outside_edits(files.record, result))
                _log.warning(f"{damaged}; it is restored from its backup")
                return result
    if remains and remains.image_sha256:
        waiting = FilmFiles(waiting_room(files.folder, remains.image_sha256), files.stem)
        write_result(waiting.record, remains)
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
        stored |= dict(measurements=(), contours=(), measured_from=None)
        result = Result.from_dict(stored)
    except (LookupError, TypeError, ValueError, msgspec.MsgspecError):
        return None
    if result.image_sha256 is None:
        return None  # nothing tells which film it is for
    return replace(result, measured_from=replace(result.basis, release=""))
