"""Read one label file of any format."""

import logging
from collections.abc import Sequence
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.entries import (
    LabelledFilm,
    ParsedLabels,
    Report,
    refuse,
)
from cjl_mm.io.labels.formats import LabelFile, parse_labels
from cjl_mm.io.own_files import is_a_record
from cjl_mm.io.records.storage import read_result
from cjl_mm.io.text import within_limits
from cjl_mm.limits import LimitError

_MAX_FILMS, _MAX_POINTS = 100_000, 2000  # in one file, and on one film


def read_label_file(
    path: Path, schema: Schema, report: Report = refuse, images: Path | None = None
) -> list[LabelledFilm]:
    """Read a label file, whose content tells its format. The films that it names may be absent.

    TPS and YOLO need their films' sizes, and look for them under ``images`` too.
    """
    try:
        with within_limits(path):
            entries = parse_labels(LabelFile(path, schema, report, images))
            _require_workable_counts(entries)
    except LabelError as error:
        report(str(error))
        return []
    return [entry.to_film(path, schema, report) for entry in entries]


def names_in_file(path: Path, images: Path | None = None) -> list[str]:
    """Return the names that a label file gives its points, in its own order and spelling."""
    if path.suffix.lower() == ".json" and is_a_record(path):
        return [landmark.name for landmark in read_result(path).landmarks]
    with within_limits(path):
        entries = parse_labels(LabelFile(path, None, refuse, images))
    return list(dict.fromkeys(mark.name for entry in entries for mark in entry.marks))


def read_one_film(path: Path, schema: Schema) -> LabelledFilm:
    """Read a label file that must hold exactly one film."""
    films = read_label_file(path, schema)
    if len(films) != 1:
        raise LabelError(f"{path}: holds the labels of {len(films)} films; give those of one")
    warn_of_left_out(path, films, schema)
    return films[0]


def warn_of_left_out(source: Path, films: Sequence[LabelledFilm], schema: Schema) -> None:
    """Name, in one line, whatever the labels mark beside the schema's landmarks."""
    if names := dict.fromkeys(name for film in films for name in film.left_out):
        lacking = {
            it for film in films if film.left_out for it in schema.names if it not in film.landmarks
        }
        listed = (
            f"{name} (is it {near}?)" if (near := schema.nearest(name, lacking)) else name
            for name in names
        )
        message = f"warning: {source}: left out what the schema lacks: {', '.join(listed)}"
        logging.getLogger(__name__).warning(message)


def _require_workable_counts(entries: list[ParsedLabels]) -> None:
    if len(entries) > _MAX_FILMS:
        raise LimitError(f"has more than {_MAX_FILMS:,} films")
    if crowded := next((entry for entry in entries if len(entry.marks) > _MAX_POINTS), None):
        raise LimitError(f"has more than {_MAX_POINTS:,} points for {crowded.image}")
