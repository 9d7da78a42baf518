"""Read the records of a results folder as they stand, without changing any file."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.films.finder import LABELME_FOLDER, real_place
from cjl_mm.io.films.index import FilmIndex
from cjl_mm.io.labels.labelme import with_labelme_changes
from cjl_mm.io.own_files import is_a_record
from cjl_mm.io.records.merging import joined
from cjl_mm.io.records.migrations import results_in_the_cache, upgraded
from cjl_mm.io.records.record import Result
from cjl_mm.io.records.stems import name_in_stem
from cjl_mm.io.records.storage import read_result

_LARGEST_RECORD = 5_000_000  # bytes; a larger JSON file is a data set's labels
_log = logging.getLogger(__name__)


def read_record(file: Path, schema: Schema, stored: Result | None = None) -> Result:
    """Read a result with all that a person has changed, in its file or in its LabelMe file.

    Its findings may be out of date, which ``measured_from`` tells.
    """
    result = upgraded(file, stored or read_result(file))
    offered = file.parent / LABELME_FOLDER / f"{file.stem}.json"
    return with_labelme_changes(result, offered, schema).result if offered.exists() else result


def read_records(
    folder: Path, schema: Schema, report: Callable[[str], None]
) -> tuple[dict[Path, Result], set[Path]]:
    """Return one record for each film by its file, without outlines, and the files of all."""
    by_film: dict[object, dict[Path, Result]] = defaultdict(dict)
    files = set()
    for file, stored in stored_results(folder):
        files.add(file)
        try:
            if isinstance(stored, LabelError):
                raise stored
            result = read_record(file, schema, stored).without_outlines()
            by_film[result.image_sha256 or file][file] = result
        except LabelError as error:
            report(str(error))
    return dict(map(one_of, by_film.values())), files


def one_of(records: dict[Path, Result]) -> tuple[Path, Result]:
    """Choose among the records of one film, and join the corrections of the others into it."""
    best, *others = sorted(records, key=lambda it: precedence(it, records[it]), reverse=True)
    result = records[best]
    for file in others:
        result, taken, unused = joined(result, records[file])
        parts = [f"took {', '.join(taken)} from it"] * bool(taken)
        parts += [f"it differs in {', '.join(unused)}, where {best.name} counts"] * bool(unused)
        if parts:
            _log.warning(
                f"warning: {file}: is a second record of {result.image}; {'; '.join(parts)}"
            )
    return best, result


def stored_results(
    folder: Path, known: Callable[[Path], Result | None] = lambda _: None
) -> Iterator[tuple[Path, Result | LabelError]]:
    """Yield the file of each record in a folder, with its result as stored or with its damage.

    A file is not read if its result is ``known``.
    """
    for file in sorted(folder.glob("[!.]*.json"), key=str):
        if result := known(file):
            yield file, result
        elif file.is_file() and file.stat().st_size <= _LARGEST_RECORD:
            try:
                yield file, read_result(file)
            except LabelError as error:
                if is_a_record(file):
                    yield file, error
    yield from results_in_the_cache(folder)


def film_of(file: Path, record: Result, folder: Path, index: FilmIndex) -> Path | None:
    """Find a record's film by its content: near where it was last seen, or else in a folder."""
    facts, last_seen = record.film, record.path and real_place(file.parent / record.path)
    if not facts.image_sha256:  # it was made from an array, or by another program
        return last_seen if last_seen and last_seen.is_file() else None
    found = last_seen and index.locate(facts.image_sha256, last_seen, facts.pixels_sha256)
    found = found or index.under(folder).get(facts.image_sha256)
    if found or not facts.pixels_sha256:
        return found
    # It may have been both saved again and renamed, which only decoding can tell.
    films = index.under(folder).values()
    return next((film for film in films if index.pixels(film) == facts.pixels_sha256), None)


def why_gone(file: Path, record: Result) -> str:
    """Word the fault of a record whose film cannot be found."""
    if record.path and (place := real_place(file.parent / record.path)).is_file():
        return (
            f"{file}: {place} is now another film than these points are for; "
            "put that film back, or predict the new one"
        )
    return (
        f"{file}: its film {Path(record.image or file.name).name} is gone; give its folder with "
        "--images, or "
        + ("put it back to keep its corrections" if record.is_edited else "remove this result")
    )


def precedence(file: Path, result: Result) -> tuple[bool, bool, int]:
    """Rank the records of one film: a person's work, then no copy of a file, then the newest."""
    changed = file.stat().st_mtime_ns if file.exists() else 0
    return result.holds_work, name_in_stem(file.stem, result.image) is not None, changed
