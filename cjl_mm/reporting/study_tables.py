"""The tables that sum up a folder of results: its points, its values, and the study's sheet."""

import math
import re
import unicodedata
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

from cjl_mm.anatomy import Measured, Measurement, Norm, Schema, assess, withheld
from cjl_mm.anatomy.grading import Assessment
from cjl_mm.anatomy.norms import norm_for
from cjl_mm.exceptions import LabelError
from cjl_mm.findings import schema_of
from cjl_mm.io import Patient, Result
from cjl_mm.io.norms import built_in_measurements
from cjl_mm.io.own_files import titles_in
from cjl_mm.io.records.scale import BY_FLAG
from cjl_mm.io.tables.sheets import read_sheets
from cjl_mm.notices import Notice
from cjl_mm.reporting.analysis_rows import source_of
from cjl_mm.reporting.study_summary import Values, summary_rows
from cjl_mm.reporting.tables import as_csv, as_xlsx

Row = tuple[object, ...]
Shared = TypeVar("Shared")

SHEET = "study.csv"
TABLES = dict(
    csv=("landmarks.csv", "measurements.csv"),
    sheet=(SHEET, "study-columns.csv"),
    xlsx=("study.xlsx",),
)
SHEETS = (SHEET, "study.xlsx")
PATIENTS = "patients"  # the format that adds the patients' columns to the sheet

_ABOUT_A_FILM = ("spacing_x_mm", "spacing_y_mm", "warnings")
_ABOUT_A_MEASUREMENT = ("meaning", "analysis", "norm", "norm_sd", "norm_low", "norm_high")
_LANDMARK_COLUMNS = (
    *("image", "landmark", "x", "y", "major", "minor", "angle", "review", "seen", "origin"),
    *_ABOUT_A_FILM,
)
_MEASUREMENT_COLUMNS = (
    *("image", "measurement", "value", "unit", "class", "low", "high", "in_doubt", "withheld"),
    *(*_ABOUT_A_MEASUREMENT, "deviation", *_ABOUT_A_FILM, "norm_source", "reviewed"),
)
# The columns of the tables that have many rows for each film.
LONG_TABLES = dict(zip(TABLES["csv"], (_LANDMARK_COLUMNS, _MEASUREMENT_COLUMNS), strict=True))
_STUDY_COLUMNS = ("image", "reviewed", "corrected_points", *_ABOUT_A_FILM[:2])
_CLOSING_COLUMNS = ("rejected", "spacing_source", "model", "note", "warnings")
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
        lines: Its rows in each of the ``LONG_TABLES`` as compressed CSV, if they were asked for.
        about: Its cells in the sheet, before and after the values.
        values: The value of each of its ``definitions``.
        norms: The patient's norm for each of them, or why there is none.
        is_life_size: Whether its lengths can be compared with other films'.
        further: Its cells in the further columns of a patients table, by their titles.
    """

    lines: Mapping[str, bytes]
    about: tuple[Row, Row]
    definitions: tuple[Measurement, ...]
    values: tuple[float | None, ...]
    norms: tuple[Norm | str, ...]
    patient: Patient
    is_life_size: bool
    further: Mapping[str, str] = {}

    @classmethod
    def of(cls, result: Result, schema: Schema, with_lines: bool) -> "FilmRows":
        """Tabulate a result, with its own norms. Its ``lines`` take most of the time."""
        # Another model may have measured more than this schema does.
        definitions = built_in_measurements() | {it.name: _shared(it) for it in result.definitions}
        own = schema_of(result, schema)
        definitions |= {it.name: it if own is schema else _shared(it) for it in own.measurements}
        assessed = assess(definitions.values(), result.measurements, result.patient_details)
        rows = _landmark_rows(result, schema), _measurement_rows(assessed, result, own)
        lines = (zlib.compress(as_csv(it), 1) for it in rows)
        return cls(
            dict(zip(LONG_TABLES, lines, strict=True)) if with_lines else {},
            _about_in_the_sheet(result),
            tuple(it.definition for it in assessed.values()),
            tuple(it.measured.value for it in assessed.values()),
            tuple(_shared(it.norm or it.why_no_norm) for it in assessed.values()),
            result.patient_details or Patient(),
            result.life_size,
        )


def table_content(
    name: str, films: Sequence[FilmRows], schema: Schema, with_patients: bool = False
) -> Iterator[bytes]:
    """Yield the content of one of the ``TABLES`` in parts. Only a sheet can name the patients."""
    if name == "study.xlsx":
        used = _in_use(films, schema)
        yield as_xlsx(
            films=_sheet(films, used, with_patients),
            summary=summary_rows(list(map(_comparable_values, films)), used, schema.common),
            columns=_codebook(films, used),
        )
        return
    yield BOM_UTF8  # by which Excel knows UTF-8
    if name in LONG_TABLES:
        yield as_csv([LONG_TABLES[name]])
        yield from (zlib.decompress(film.lines[name]) for film in films)
    else:
        used = _in_use(films, schema)
        yield as_csv(
            _sheet(films, used, with_patients) if name == SHEET else _codebook(films, used)
        )


@lru_cache(maxsize=10_000)
def _shared(value: Shared) -> Shared:
    """Return one object for all equal definitions or norms, so that films share it."""
    return value


def _in_use(films: Sequence[FilmRows], schema: Schema) -> list[Measurement]:
    """Return the schema's measurements and the films' own."""
    own = {it.name: it for film in films for it in film.definitions}
    return list(({it.name: it for it in schema.measurements} | own).values())


def _sheet(
    films: Sequence[FilmRows], measurements: Sequence[Measurement], with_patients: bool
) -> Iterator[Row]:
    columns = sheet_columns(measurements)
    further = list(dict.fromkeys(title for film in films for title in film.further))
    about_patients = *_PATIENT_COLUMNS, *_free_names(further, columns.values())
    yield *_STUDY_COLUMNS, *about_patients * with_patients, *columns.values(), *_CLOSING_COLUMNS
    for film in films:
        values = {it.name: value for it, value in zip(film.definitions, film.values, strict=True)}
        patient = (*_about_patient(film.patient), *map(film.further.get, further)) * with_patients
        yield *film.about[0], *patient, *map(values.get, columns), *film.about[1]


def _comparable_values(film: FilmRows) -> tuple[str, Values]:
    values = zip(film.definitions, film.values, strict=True)
    kept = {it.name: value for it, value in values if film.is_life_size or it.unit != "mm"}
    return str(film.about[0][0]), kept


def _about_in_the_sheet(result: Result) -> tuple[Row, Row]:
    *spacing, warnings = _about_film(result)
    corrected = len(result.given.corrections) - len(result.given.proposed)
    source = result.spacing_source and result.spacing_source.replace(BY_FLAG, "the user")
    return (
        (result.image, int(_is_reviewed(result)), corrected, *spacing),
        (
            int(result.rejected),
            source,
            result.model,
            " ".join(result.review_note.split()),
            warnings,
        ),
    )


def names_patients(sheet: Path) -> bool:
    """Tell whether a study's sheet exists at a path, and has the patients' columns."""
    return sheet.exists() and _PATIENT_COLUMNS[0] in titles_in(sheet)


def without_patients(sheet: Path) -> bytes | None:
    """Return the content of a sheet without the patients' columns, or None if it cannot be read."""
    with suppress(IndexError, LabelError):
        lines = [cells for _, cells in read_sheets(sheet)[0].lines]
        private = {at for at, title in enumerate(lines[0]) if title in _PATIENT_COLUMNS}
        rows = ([it for at, it in enumerate(cells) if at not in private] for cells in lines)
        return as_xlsx(films=rows) if sheet.suffix == ".xlsx" else BOM_UTF8 + as_csv(rows)
    return None


def _about_patient(patient: Patient) -> Row:
    age = patient.years and math.floor(100 * patient.years) / 100
    return patient.name, patient.id, patient.sex, age, patient.birth_date, patient.date


def _codebook(films: Sequence[FilmRows], measurements: Sequence[Measurement]) -> Iterator[Row]:
    """Describe the sheet's columns. Each has the norm that all films share, if they do."""
    norms: dict[str, Norm | str] = {}
    for film in films:
        for definition, norm in zip(film.definitions, film.norms, strict=True):
            if (first := norms.setdefault(definition.name, norm)) is not norm and first != norm:
                norms[definition.name] = _MIXED_NORMS
    columns = sheet_columns(measurements)
    yield _CODEBOOK_COLUMNS
    for it in measurements:
        norm = norms.get(it.name) or norm_for(it.all_norms, None, {})
        checked = isinstance(norm, Norm) and norm.checked
        about = *_about(it, norm), _source(norm), checked, it.stand_in
        yield columns[it.name], it.name, it.unit, *about


def sheet_columns(measurements: Iterable[Measurement]) -> dict[str, str]:
    """Return a distinct name for each measurement's column, which SPSS and R accept."""
    wanted = {it.name: _plain_name(it.column or it.name) for it in measurements}
    return dict(zip(wanted, _free_names(wanted.values()), strict=True))


def _plain_name(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    name = "_".join(re.findall("[A-Za-z0-9]+", plain))
    return (name if name[:1].isalpha() else f"m{name}")[:_LONGEST_COLUMN].rstrip("_")


def _free_names(wanted: Iterable[str], others: Iterable[str] = ()) -> Iterator[str]:
    """Number the names that the sheet has already, or that SPSS or R reserve."""
    ours = *_STUDY_COLUMNS, *_PATIENT_COLUMNS, *_CLOSING_COLUMNS
    taken = {it.casefold() for it in (*_RESERVED.split(), *ours, *others)}
    for base in wanted:
        names = (base if number == 1 else f"{base}_{number}" for number in count(1))
        yield (name := next(it for it in names if it.casefold() not in taken))
        taken.add(name.casefold())


def _is_reviewed(result: Result) -> bool:
    return result.reviewed and not result.rejected


def _landmark_rows(result: Result, schema: Schema) -> Iterable[Row]:
    film = _about_film(result)
    for point in sorted(result.landmarks, key=lambda it: schema.rank(it.name)):
        ellipse = (it.major, it.minor, it.angle) if (it := point.ellipse) else (None,) * 3
        status = point.review, point.seen, point.origin
        yield result.image, point.name, point.x, point.y, *ellipse, *status, *film


def _measurement_rows(
    assessed: dict[str, Assessment], result: Result, schema: Schema
) -> Iterable[Row]:
    film = _about_film(result)
    for measured in (*result.measurements, *_not_placed(result, schema)):
        value = measured.name, measured.value, measured.unit, measured.category
        doubt = *(measured.interval or (None, None)), measured.in_doubt, measured.withheld
        about: Row = (None,) * len(_ABOUT_A_MEASUREMENT)
        deviation = source = None
        if it := assessed.get(measured.name):
            norm, deviation = it.norm or it.why_no_norm, it.deviation and round(it.deviation, 2)
            about, source = _about(it.definition, norm), _source(norm)
        yield result.image, *value, *doubt, *about, deviation, *film, source, _is_reviewed(result)


def _not_placed(result: Result, schema: Schema) -> Iterator[Measured]:
    """Yield, as withheld, each measurement of a predicted film that lacks a point to place."""
    present = {schema.find(it.name) for it in result.landmarks}
    if not result.model_sha256 or len(present - {None}) == len(schema):
        return
    for it in schema.measurements:
        if absent := [
            at for at in dict.fromkeys(schema.indices(it.landmarks)) if at not in present
        ]:
            reasons = [Notice.of("not_placed", landmark=schema.names[at]) for at in absent]
            yield withheld(Measured(it.name, None, it.unit), reasons)


def _about(definition: Measurement, norm: Norm | str) -> Row:
    own = norm if isinstance(norm, Norm) else Norm()
    return definition.title, definition.heading, own.ideal, own.sd, *(own.normal or (None, None))


def _source(norm: Norm | str) -> str:
    return source_of(norm) if isinstance(norm, Norm) else norm


def _about_film(result: Result) -> Row:
    return *(result.spacing_mm or (None, None)), " | ".join(result.warnings)
