"""The tables that sum up a folder of results. Each gives its header, and then a film's rows."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from typing import NamedTuple

from cjl_mm.anatomy import Measurement, Schema
from cjl_mm.io import CORRECTED, Result

Row = tuple[object, ...]

SHEET = "study.csv"
_ABOUT_A_FILM = ("spacing_x_mm", "spacing_y_mm", "warnings")
_STUDY_COLUMNS = ("image", "reviewed", "corrected_points", *_ABOUT_A_FILM)
_LONGEST_COLUMN = 60  # SPSS allows 64 bytes
_RESERVED = (  # in SPSS or R
    "all and by eq ge gt le lt ne not or to with "
    "break else false for function if in inf na nan next null repeat true while"
)


class BatchTable(NamedTuple):
    """A table's file, the format that asks for it, its first rows, and those of each result."""

    name: str
    kind: str
    head: list[Row]
    rows_of: Callable[[Result], Iterable[Row]]


def batch_tables(schema: Schema) -> list[BatchTable]:
    """Return every table that a folder of results may hold."""
    definitions = {measurement.name: measurement for measurement in schema.measurements}
    columns = sheet_columns(schema)
    landmarks = "image", "landmark", "x", "y", "major", "minor", "angle", "review", "seen", "origin"
    values = "image", "measurement", "value", "unit", "class", "low", "high", "in_doubt", "withheld"
    about = "meaning", "analysis", "norm", "norm_sd"
    codebook: list[Row] = [
        ("column", "measurement", "unit", *about, "norm_source", "norm_checked", "stand_in"),
        *(
            (columns[it.name], it.name, it.unit, *_about(it), it.source, it.checked, it.stand_in)
            for it in schema.measurements
        ),
    ]
    return [
        BatchTable("landmarks.csv", "csv", [(*landmarks, *_ABOUT_A_FILM)], _landmark_rows),
        BatchTable(
            "measurements.csv",
            "csv",
            [(*values, *about, "deviation", *_ABOUT_A_FILM)],
            partial(_measurement_rows, definitions),
        ),
        BatchTable(
            SHEET,
            "sheet",
            [(*_STUDY_COLUMNS[:-1], *columns.values(), "warnings")],
            partial(_study_row, columns),
        ),
        BatchTable("study-columns.csv", "sheet", codebook, lambda _: ()),
    ]


def sheet_columns(schema: Schema) -> dict[str, str]:
    """Return a distinct name for each measurement's column, which SPSS and R accept."""
    taken, columns = {*_RESERVED.split(), *_STUDY_COLUMNS}, {}
    for measurement in schema.measurements:
        plain = unicodedata.normalize("NFKD", measurement.column or measurement.name)
        base = "_".join(re.findall("[A-Za-z0-9]+", plain.encode("ascii", "ignore").decode()))
        base = (base if base[:1].isalpha() else f"m{base}")[:_LONGEST_COLUMN].rstrip("_")
        names = (base if number == 1 else f"{base}_{number}" for number in count(1))
        columns[measurement.name] = next(name for name in names if name.casefold() not in taken)
        taken.add(columns[measurement.name].casefold())
    return columns


def _landmark_rows(result: Result) -> Iterable[Row]:
    film = _about_film(result)
    for point in result.landmarks:
        ellipse = vars(point.ellipse).values() if point.ellipse else (None,) * 3
        status = point.review, point.seen, point.origin
        yield result.image, point.name, point.x, point.y, *ellipse, *status, *film


def _measurement_rows(definitions: dict[str, Measurement], result: Result) -> Iterable[Row]:
    film = _about_film(result)
    for measured in result.measurements:
        value = measured.name, measured.value, measured.unit, measured.category
        doubt = *(measured.interval or (None, None)), measured.in_doubt, measured.withheld
        about: Row = (None,) * 4
        deviation = None
        if definition := definitions.get(measured.name):
            about = _about(definition)
            deviation = None if measured.value is None else definition.deviation(measured.value)
        yield result.image, *value, *doubt, *about, deviation and round(deviation, 2), *film


def _study_row(columns: dict[str, str], result: Result) -> Iterable[Row]:
    values = {measured.name: measured.value for measured in result.measurements}
    corrected = sum(point.origin == CORRECTED for point in result.landmarks)
    *spacing, warnings = _about_film(result)
    yield (
        result.image,
        int(result.reviewed),
        corrected,
        *spacing,
        *map(values.get, columns),
        warnings,
    )


def _about(definition: Measurement) -> Row:
    return (
        definition.title,
        definition.analysis or definition.source,
        definition.ideal,
        definition.sd,
    )


def _about_film(result: Result) -> Row:
    return *(result.spacing_mm or (None, None)), " | ".join(result.warnings)
