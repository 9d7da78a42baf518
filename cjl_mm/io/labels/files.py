"""Read one label file of any format."""

import logging
from collections.abc import Sequence
from pathlib import Path

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.aariz import parse_aariz
from cjl_mm.io.labels.coco import parse_coco
from cjl_mm.io.labels.entries import (
    GIVE_A_FORMAT,
    LabelledFilm,
    ParsedLabels,
    Report,
    labels_of_record,
    malformed_labels,
    refuse,
)
from cjl_mm.io.labels.labelme import parse_labelme
from cjl_mm.io.labels.tables import parse_table
from cjl_mm.io.labels.tps import is_tps, parse_tps
from cjl_mm.io.labels.yolo import is_yolo, parse_yolo
from cjl_mm.io.own_files import is_a_record
from cjl_mm.io.records.reading import read_record
from cjl_mm.io.records.storage import read_result
from cjl_mm.io.tables.sheets import is_a_workbook
from cjl_mm.io.text import read_text, within_limits
from cjl_mm.limits import LimitError, load_json, require_few_values

LABEL_SUFFIXES = (".csv", ".json", ".tps", ".tsv", ".txt", ".xlsx")  # those read in a folder
_MAX_FILMS, _MAX_POINTS = 100_000, 2000  # in one file, and on one film


def read_label_file(
    path: Path, schema: Schema, report: Report = refuse, images: Path | None = None
) -> list[LabelledFilm]:
    """Read a label file, whose content tells its format. The films that it names may be absent.

    TPS and YOLO need their films' sizes, and look for them under ``images`` too.
    """
    try:
        with within_limits(path):
            entries = _parse(path, schema, report, images)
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
        entries = _parse(path, None, refuse, images)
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


def _parse(
    path: Path, schema: Schema | None, report: Report, images: Path | None
) -> list[ParsedLabels]:
    if is_a_workbook(path):
        return parse_table(path, report=report)
    text = read_text(path).strip("\x1a")
    if text.lstrip().startswith(("{", "[")):
        return _parse_json(path, text, schema or load_schema("aariz29"))
    if text.lstrip().startswith("<"):
        raise LabelError(f"{path}: labels in XML are not read; {GIVE_A_FORMAT}")
    require_few_values(text, " \t" + ("\n" if "\n" in text else "\r"))
    text = "\n".join(text.splitlines())
    if is_tps(text):
        return parse_tps(path, text, schema, images)
    if is_yolo(text):
        return parse_yolo(path, text, schema, images)
    return parse_table(path, text, report)


def _parse_json(path: Path, text: str, schema: Schema) -> list[ParsedLabels]:
    with malformed_labels(path):
        stored = load_json(text)
        if "shapes" in stored:
            return parse_labelme(path, stored)
        if "annotations" in stored:
            return parse_coco(path, stored)
        if "format_version" in stored:
            return [labels_of_record(path, read_record(path, schema))]
        if "landmarks" in stored:
            return parse_aariz(path, stored)
    raise LabelError(f"{path}: no labels found; {GIVE_A_FORMAT}")


def _require_workable_counts(entries: list[ParsedLabels]) -> None:
    if len(entries) > _MAX_FILMS:
        raise LimitError(f"has more than {_MAX_FILMS:,} films")
    if crowded := next((entry for entry in entries if len(entry.marks) > _MAX_POINTS), None):
        raise LimitError(f"has more than {_MAX_POINTS:,} points for {crowded.image}")
