"""Read one label file of any format."""

from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels._delimited import parse_table
from cjl_mm.io.labels.json_formats import parse_json
from cjl_mm.io.labels.record import LabelledFilm, Report, refuse
from cjl_mm.io.text import read_text


def read_label_file(path: Path, schema: Schema, report: Report = refuse) -> list[LabelledFilm]:
    """Read a label file, whose content tells its format. The films that it names may be absent."""
    try:
        text = read_text(path).strip("\0\x1a")
        entries = (parse_json if text.lstrip().startswith(("{", "[")) else parse_table)(path, text)
    except LabelError as error:
        report(str(error))
        return []
    return [entry.to_film(path, schema, report) for entry in entries]


def read_one_film(path: Path, schema: Schema) -> LabelledFilm:
    """Read a label file that must hold exactly one film."""
    films = read_label_file(path, schema)
    if len(films) != 1:
        raise LabelError(f"{path}: holds the labels of {len(films)} films; give those of one")
    return films[0]
