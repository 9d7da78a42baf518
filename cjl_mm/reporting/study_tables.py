"""The tables that sum up a folder of results: its points, its values, and the study's sheet."""

import math
import re
import unicodedata
import zlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple

from cjl_mm.anatomy import Measurement, Schema
from cjl_mm.findings import schema_of
from cjl_mm.io import CORRECTED, Patient, Result
from cjl_mm.io.norms import built_in_measurements
from cjl_mm.reporting.tables import as_csv, as_xlsx, source_of

Row = tuple[object, ...]

SHEET = "study.csv"
TABLES = dict(
    csv=("landmarks.csv", "measurements.csv"),
    sheet=(SHEET, "study-columns.csv"),
    xlsx=("study.xlsx",),
)
PATIENTS = "patients"  # as a format: a sheet that names them

_ABOUT_A_FILM = ("spacing_x_mm", "spacing_y_mm", "warnings")
_ABOUT_A_MEASUREMENT = ("meaning", "analysis", "norm", "norm_sd", "norm_low", "norm_high")
_LANDMARK_COLUMNS = (
    *("image", "landmark", "x", "y", "major", "minor", "angle", "review", "seen", "origin"),
    *_ABOUT_A_FILM,
)
_MEASUREMENT_COLUMNS = (
    *("image", "measurement", "value", "unit", "class", "low", "high", "in_doubt", "withheld"),
    *(*_ABOUT_A_MEASUREMENT, "deviation", *_ABOUT_A_FILM),
)
_STUDY_COLUMNS = ("image", "reviewed", "corrected_points", *_ABOUT_A_FILM)
_PATIENT_COLUMNS = ("patient_name", "patient_id", "sex", "age", "birth_date", "film_date")
_CODEBOOK_COLUMNS = (
    *("column", "measurement", "unit", *_ABOUT_A_MEASUREMENT),
    *("norm_source", "norm_checked", "stand_in"),
)
_MIXED_NORMS = "differs between the films; see measurements.csv"
_LONGEST_COLUMN = 60  # SPSS allows 64 bytes
_RESERVED = (  # in SPSS or R
    "all and by eq ge gt le lt ne not or to with "
    "break else false for function if in inf na nan next null repeat true while"
)


class FilmRows(NamedTuple):
    """One film's part of every table, small enough to keep for thousands of films.

    Args:
        landmarks: Its rows of that table, as compressed CSV.
        measurements: Its rows of that table, as compressed CSV.
        about: Its cells in the sheet, but for the values.
        values: The value of each of its ``definitions``.
    """

    landmarks: bytes
    measurements: bytes
    about: Row
    definitions: tuple[Measurement, ...]
    values: tuple[float | None, ...]
    patient: Patient

    @classmethod
    def of(cls, result: Result, schema: Schema) -> "FilmRows":
        """Tabulate a result, with its own norms."""
        # Another model may have measured more than this schema does.
        definitions = built_in_measurements() | {it.name: _shared(it) for it in result.definitions}
        own = schema_of(result, schema)
        definitions |= {it.name: it if own is schema else _shared(it) for it in own.measurements}
        defined = [it for it in result.measurements if it.name in definitions]
        corrected = sum(point.origin == CORRECTED for point in result.landmarks)
        return cls(
            zlib.compress(as_csv(_landmark_rows(result)), 1),
            zlib.compress(as_csv(_measurement_rows(definitions, result)), 1),
            (result.image, int(result.reviewed), corrected, *_about_film(result)),
            tuple(definitions[it.name] for it in defined),
            tuple(it.value for it in defined),
            result.patient_details or Patient(),
        )


def table_content(
    name: str, films: Sequence[FilmRows], schema: Schema, with_patients: bool = False
) -> Iterator[bytes]:
    """Yield the content of one of the ``TABLES`` in parts. Only a sheet can name the patients."""
    if name == "study.xlsx":
        yield as_xlsx(_sheet(films, _in_use(films, schema), with_patients))
        return
    yield BOM_UTF8  # by which Excel knows UTF-8
    if name == "landmarks.csv":
        yield as_csv([_LANDMARK_COLUMNS])
        yield from (zlib.decompress(film.landmarks) for film in films)
    elif name == "measurements.csv":
        yield as_csv([_MEASUREMENT_COLUMNS])
        yield from (zlib.decompress(film.measurements) for film in films)
    else:
        measurements = _in_use(films, schema)
        rows = (
            _sheet(films, measurements, with_patients) if name == SHEET else _codebook(measurements)
        )
        yield as_csv(rows)


@cache
def _shared(definition: Measurement) -> Measurement:
    """Return one object for all equal definitions, so that films with the same norms share it."""
    return definition


def _in_use(films: Sequence[FilmRows], schema: Schema) -> list[Measurement]:
    """Return the schema's measurements and the films' own, each without a norm if theirs differ."""
    versions = defaultdict(list)
    for definition in {id(it): it for film in films for it in film.definitions}.values():
        versions[definition.name].append(definition)
    in_use = {it.name: it for it in schema.measurements}
    for name, (first, *others) in versions.items():
        in_use[name] = first
        if any(other != first for other in others):
            in_use[name] = replace(
                first, ideal=None, sd=None, enlargement=1, source=_MIXED_NORMS, checked=False
            )
    return list(in_use.values())


def _sheet(
    films: Sequence[FilmRows], measurements: Sequence[Measurement], with_patients: bool
) -> Iterator[Row]:
    columns = sheet_columns(measurements)
    yield *_STUDY_COLUMNS[:-1], *_PATIENT_COLUMNS * with_patients, *columns.values(), "warnings"
    for film in films:
        values = {it.name: value for it, value in zip(film.definitions, film.values, strict=True)}
        patient = _about_patient(film.patient) * with_patients
        yield *film.about[:-1], *patient, *map(values.get, columns), film.about[-1]


def _about_patient(patient: Patient) -> Row:
    age = patient.years and math.floor(100 * patient.years) / 100
    return patient.name, patient.id, patient.sex, age, patient.birth_date, patient.date


def _codebook(measurements: Sequence[Measurement]) -> Iterator[Row]:
    columns = sheet_columns(measurements)
    yield _CODEBOOK_COLUMNS
    for it in measurements:
        source = source_of(it), it.checked, it.stand_in
        yield columns[it.name], it.name, it.unit, *_about(it), *source


def sheet_columns(measurements: Iterable[Measurement]) -> dict[str, str]:
    """Return a distinct name for each measurement's column, which SPSS and R accept."""
    taken, columns = {*_RESERVED.split(), *_STUDY_COLUMNS, *_PATIENT_COLUMNS}, {}
    for measurement in measurements:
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
        about: Row = (None,) * len(_ABOUT_A_MEASUREMENT)
        deviation = None
        if definition := definitions.get(measured.name):
            about = _about(definition)
            if measured.value is not None and not measured.enlarged:
                deviation = definition.deviation(measured.value)
        yield result.image, *value, *doubt, *about, deviation and round(deviation, 2), *film


def _about(definition: Measurement) -> Row:
    own = definition.at_life_size()
    norm = (own.ideal, own.sd, *(own.normal or (None, None))) if own.enlargement else (None,) * 4
    return definition.title, definition.heading, *norm


def _about_film(result: Result) -> Row:
    return *(result.spacing_mm or (None, None)), " | ".join(result.warnings)
