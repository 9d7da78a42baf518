"""What ``cjl report`` draws from: the records of results folders, and labels in any format."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cjl_mm.anatomy import Schema
from cjl_mm.io import LabelledFilm, Result, attach_films, find_films, read_labels
from cjl_mm.io.films.finder import SUPERSEDED_FOLDER, real_place
from cjl_mm.io.films.index import FilmIndex
from cjl_mm.io.labels.entries import Report
from cjl_mm.io.labels.files import warn_of_left_out
from cjl_mm.io.labels.folder import beside, read_label_files, records_that_count
from cjl_mm.io.own_files import is_a_record
from cjl_mm.io.records.reading import (
    film_of,
    missing_film_message,
    read_record,
    read_records,
    stored_results,
)
from cjl_mm.io.records.stems import name_in_stem, stems_for
from cjl_mm.results.layout import ADDED_FOLDER, distinct_names
from cjl_mm.results.superseded import WaitingRecords


class Source(NamedTuple):
    """A film with its record, or with its labels, and the file that holds them."""

    film: Path
    file: Path
    content: Result | LabelledFilm

    @property
    def record(self) -> Result | None:
        """The record, unless the film has only labels."""
        return self.content if isinstance(self.content, Result) else None


def read_sources(path: Path, images: Path | None, schema: Schema, refuse: Report) -> list[Source]:
    """Read the records or labels at a path, and find their films, which may lie in ``images``."""
    folder, records, files = images or beside(path), dict[Path, Result](), set[Path]()
    if path.is_dir():
        records, files = read_records(path, schema, refuse)
    elif path.suffix.lower() == ".json" and is_a_record(path):
        records, files = {path: read_record(path, schema)}, {path}
    labelled = []
    if not files:
        labelled = read_labels(path, schema, refuse, unreviewed=True, images=images)
    elif path.is_dir() and _holds_films(path):  # where films lie, a person's labels may lie too
        labelled = read_label_files(path, files, schema, refuse, images)
        warn_of_left_out(path, labelled, schema)
    sources, index = [], FilmIndex()
    for file, record in records_that_count(records, labelled).items():
        if film := film_of(file, record, folder, index):
            sources.append(Source(film, file, record))
        else:
            refuse(missing_film_message(file, record))
    films = attach_films(labelled, folder, refuse, report_gone=refuse) if labelled else []
    return sources + [Source(it.path, it.label_file or it.path, it.result or it) for it in films]


def records_beside(sources: Sequence[Source]) -> list[Result]:
    """Return every record of the results folders that the sources lie in, also the waiting ones."""
    records: list[Result] = []
    for folder in {source.file.parent for source in sources if source.record}:
        records += (
            it.without_outlines() for _, it in stored_results(folder) if isinstance(it, Result)
        )
        records += WaitingRecords(folder).records.values()
    return records


def names_of(sources: Sequence[Source]) -> list[tuple[str, str]]:
    """Return each film's name and stem: those of its record, unless it was renamed since."""
    places = [real_place(source.film) for source in sources]
    shared = len(Path(os.path.commonpath([it.parent for it in places])).parts) if places else 0
    stated = [source.record.image if source.record else None for source in sources]
    # A new name shows the folders in which the films differ, but no more than its record's did.
    depths = {
        place: min(len(place.parts) - shared, image.count("/") + 1 if image else len(place.parts))
        for place, image in zip(places, stated, strict=True)
    }
    by_place = distinct_names(places, depths)
    names, taken, counts = [], set(), Counter(stated)
    for source, place, image in zip(sources, places, stated, strict=True):
        if not image or not place.as_posix().endswith(f"/{image}") or counts[image] > 1:
            image = by_place[place]
        stem = source.file.stem if source.record else ""
        if not name_in_stem(stem, image) or stem.casefold() in taken:
            stem = next(it for it in stems_for(image) if it.casefold() not in taken)
        taken.add(stem.casefold())
        names.append((image, stem))
    return names


def _holds_films(folder: Path) -> bool:
    own = {ADDED_FOLDER, SUPERSEDED_FOLDER}
    return any(film.relative_to(folder).parts[0] not in own for film in find_films(folder))
