"""The table of label formats. A new format needs a parser, and a row in ``FORMATS``."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.aariz import parse_aariz
from cjl_mm.io.labels.coco import parse_coco
from cjl_mm.io.labels.entries import (
    GIVE_A_FORMAT,
    ParsedLabels,
    Report,
    labels_of_record,
    malformed_labels,
)
from cjl_mm.io.labels.labelme import parse_labelme
from cjl_mm.io.labels.tables import parse_table
from cjl_mm.io.labels.tps import is_tps, parse_tps
from cjl_mm.io.labels.yolo import is_yolo, parse_yolo
from cjl_mm.io.records.reading import read_record
from cjl_mm.io.tables.sheets import is_a_workbook
from cjl_mm.io.text import read_text
from cjl_mm.limits import load_json, require_few_values


@dataclass
class LabelFile:
    """A file that is to be parsed. Its content is read when it is first asked for.

    Args:
        schema: None if only the names of the points are wanted.
        report: Is called with each fault that costs only a part of the file.
        images: The films' folder, if the user gave one.
    """

    path: Path
    schema: Schema | None
    report: Report
    images: Path | None

    @cached_property
    def text(self) -> str:
        """Its text, with ``\\n`` between the lines."""
        require_few_values(self._raw, " \t" + ("\n" if "\n" in self._raw else "\r"))
        return "\n".join(self._raw.splitlines())

    @cached_property
    def json(self) -> Any:
        """Its parsed content, which is empty unless the file is JSON."""
        return load_json(self._raw) if self.starts_with("{", "[") else {}

    def starts_with(self, *beginnings: str) -> bool:
        """Tell whether its text starts in one of these ways, after any white space."""
        return self._raw.lstrip().startswith(beginnings)

    @cached_property
    def _raw(self) -> str:
        return read_text(self.path).strip("\x1a")


class LabelFormat(NamedTuple):
    """A format of labels. Files with its ``suffixes`` are read when a folder is searched."""

    suffixes: tuple[str, ...]
    recognises: Callable[[LabelFile], bool]
    parse: Callable[[LabelFile], list[ParsedLabels]]


def _json_format(key: str, parse: Callable[[Path, Any], list[ParsedLabels]]) -> LabelFormat:
    return LabelFormat((".json",), lambda it: key in it.json, lambda it: parse(it.path, it.json))


def _parse_record(file: LabelFile) -> list[ParsedLabels]:
    record = read_record(file.path, file.schema or load_schema("aariz29"))
    return [labels_of_record(file.path, record)]


# The first format that recognises a file's content reads it, whatever the file's suffix.
FORMATS = (
    LabelFormat(
        (".xlsx",),
        lambda it: is_a_workbook(it.path),
        lambda it: parse_table(it.path, report=it.report),
    ),
    _json_format("shapes", parse_labelme),
    _json_format("annotations", parse_coco),
    LabelFormat((".json",), lambda it: "format_version" in it.json, _parse_record),
    _json_format("landmarks", parse_aariz),
    LabelFormat(
        (".tps",),
        lambda it: is_tps(it.text),
        lambda it: parse_tps(it.path, it.text, it.schema, it.images),
    ),
    LabelFormat(
        (".txt",),
        lambda it: is_yolo(it.text),
        lambda it: parse_yolo(it.path, it.text, it.schema, it.images),
    ),
    # Any other text is taken for a table, so this row stays the last.
    LabelFormat(
        (".csv", ".tsv", ".txt"),
        lambda it: not it.starts_with("{", "[", "<"),
        lambda it: parse_table(it.path, it.text, it.report),
    ),
)
LABEL_SUFFIXES = frozenset(suffix for it in FORMATS for suffix in it.suffixes)


def parse_labels(file: LabelFile) -> list[ParsedLabels]:
    """Read a file in the first format that recognises it, or raise ``LabelError``."""
    with malformed_labels(file.path):
        for known in FORMATS:
            if known.recognises(file):
                return known.parse(file)
    cause = "labels in XML are not read" if file.starts_with("<") else "no labels found"
    raise LabelError(f"{file.path}: {cause}; {GIVE_A_FORMAT}")
