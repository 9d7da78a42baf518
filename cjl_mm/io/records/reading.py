"""Read the records of a results folder as they stand, without changing any file."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.films.finder import LABELME_FOLDER, real_place
from cjl_mm.io.films.index import FilmIndex
from cjl_mm.io.own_files import is_a_record, label_folders
from cjl_mm.io.records.labelme import with_labelme_changes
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
    source: Path, schema: Schema, report: Callable[[str], None]
) -> tuple[dict[Path, Result], set[Path]]:
    """Read the records in and under a folder, without their outlines.

    Returns:
        One record for each film of each results folder, by its file. Then the files of all
        records, which include damaged ones and second records of a film.
    """
    records: dict[Path, Result] = {}
    files = set()
    digests_by_folder: dict[Path, set[str | None]] = {}
    for folder, _ in label_folders(source):
        by_film: dict[object, dict[Path, Result]] = defaultdict(dict)
        for file, stored in stored_results(folder):
            files.add(file)
            try:
                if isinstance(stored, LabelError):
                    raise stored
                result = read_record(file, schema, stored).without_outlines()
                by_film[result.image_sha256 or file][file] = result
            except LabelError as error:
                report(str(error))
        own = dict(map(merge_records, by_film.values()))
        digests_by_folder[folder] = {it.image_sha256 for it in own.values()}
        # A folder of reports inside the results repeats them.
        above = {it for parent in folder.parents for it in digests_by_folder.get(parent, ())}
        records |= {file: it for file, it in own.items() if it.image_sha256 not in above}
    return records, files


def last_seen(file: Path, record: Result) -> Path | None:
    """Return where the film of a record was last seen, if the record tells."""
    return real_place(file.parent / record.path) if record.path else None


def merge_records(records: dict[Path, Result]) -> tuple[Path, Result]:
    """Choose among the records of one film, and join the corrections of the others into it."""
    best, *others = sorted(records, key=lambda it: precedence(it, records[it]), reverse=True)
    result = records[best]
    for file in others:
        was_reviewed = result.reviewed
        result, taken, unused = joined(result, records[file])
        parts = [f"took {', '.join(taken)} from it"] * bool(taken)
        parts += ["review the film again"] * (was_reviewed and not result.reviewed)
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

    A file is not read if ``known`` returns its result.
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
    facts, place = record.film, last_seen(file, record)
    if not facts.image_sha256:  # it was made from an array, or by another program
        return place if place and place.is_file() else None
    found = place and index.locate(facts.image_sha256, place, facts.pixels_sha256)
    found = found or index.under(folder).get(facts.image_sha256)
    if found or not facts.pixels_sha256:
        return found
    # It may have been both saved again and renamed, which only decoding can tell.
    films = index.under(folder).values()
    return next((film for film in films if index.pixels(film) == facts.pixels_sha256), None)


def missing_film_message(file: Path, record: Result) -> str:
    """Return the error message for a record whose film cannot be found."""
    if (place := last_seen(file, record)) and place.is_file():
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
    """Rank a film's records: first one with a person's work, then the original, then the newest."""
    changed = file.stat().st_mtime_ns if file.exists() else 0
    return result.holds_work, name_in_stem(file.stem, result.image) is not None, changed
