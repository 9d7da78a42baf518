"""Whose film it is: a patient's details, from a table or from a DICOM header."""

import logging
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date as Date
from pathlib import Path
from typing import Any, Literal

from dateutil import parser

from cjl_mm.exceptions import LabelError
from cjl_mm.io.text import Row, film_names, name_parts, read_rows, read_text, within_limits

DICOM = "dicom"  # as a source of patients: each film's own header
Details = dict[str, Any]  # the fields of ``Patient`` that a source has, where None is an empty cell

_ADULT_AGE, _OLDEST = 18, 125
_LONGEST_TEXT = 120
_DAYS_A_YEAR = 365.25
_TITLES = dict(  # without case, spaces and punctuation, and without a leading "patient"
    image="image|file|film|ceph|path|(image|file|film)(name|path)",
    name="(full)?name|patient",
    first_name="(first|given|fore)name",
    last_name="(last|family|sur)name",
    id="id|mrn|number|no",
    sex="sex|gender",
    age="age(in)?(y|yrs?|years)?",
    birth_date="birth(date|day)|dateofbirth|dob|born",
    date="((study|exam|film|xray|acquisition)?date)|taken",
)
_TAGS = dict(
    name="PatientName",
    id="PatientID",
    sex="PatientSex",
    birth_date="PatientBirthDate",
    date="StudyDate",
    age="PatientAge",  # last, so that the dates win if they contradict it
)
_SEXES = {
    "female": "f|female|w|woman|girl",
    "male": "m|male|man|boy",
    "other": "o|other|x|d|diverse",
    None: "u|unknown",
}
_BLANKS = ("", "-", "?", "n/a")
_AGE = re.compile(r"(?:(\d+(?:[.,]\d+)?)(?![\d.]) ?(?:y[a-z]*)?)?,? ?(?:(\d+) ?m[a-z]*)?", re.I)
_TWO_SMALL_NUMBERS = re.compile(r"(\d\d?)[/ -](\d\d?)[/ -]\d{4}")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Patient:
    """The patient of one film. ``age`` is in years, on the film's ``date``."""

    name: str | None = None
    id: str | None = None
    sex: Literal["female", "male", "other"] | None = None
    age: float | None = None
    birth_date: Date | None = None
    date: Date | None = None

    def __post_init__(self) -> None:
        if max(len(self.name or ""), len(self.id or "")) > _LONGEST_TEXT:
            raise ValueError(f"a name or an id may have {_LONGEST_TEXT} characters")
        if self.birth_date and self.date and self.date < self.birth_date:
            raise ValueError("the film's date lies before the birth date")
        if self.years is not None and not 0 <= self.years < _OLDEST:
            raise ValueError(f"{self.years:.0f} is not an age in years")
        if self.age is not None and self.years is not None and abs(self.age - self.years) > 1:
            raise ValueError(f"the age is {self.age:g}, but the dates give {self.years:.1f}")

    @property
    def years(self) -> float | None:
        """The age on the day of the film: by the dates if both are known, and else as stated."""
        if not (self.birth_date and self.date):
            return self.age
        born, day = self.birth_date, self.date
        whole = day.year - born.year - ((day.month, day.day) < (born.month, born.day))
        # The count of days alone could end a childhood a day late or early.
        return min(max((day - born).days / _DAYS_A_YEAR, whole), whole + 0.999)

    @property
    def is_a_child(self) -> bool:
        """Whether the patient is known to have been under 18 on the day of the film."""
        if self.years is None and self.birth_date:  # no film is from the future
            return (Date.today() - self.birth_date).days < _ADULT_AGE * _DAYS_A_YEAR
        return self.years is not None and self.years < _ADULT_AGE


class PatientTable:
    """A table with the column ``image``, and any of the fields of ``Patient``."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with within_limits(path):
            rows, _ = read_rows(read_text(path))
        cells = dict(_cells_by_field(path, rows))
        dates = [row[key] for row in cells.values() for key in row if key.endswith("date")]
        day_first = _is_day_first(dates)
        self._rows: dict[tuple[str, ...], tuple[str, Details]] = {}
        for origin, row in cells.items():
            if not (name := name_parts(row.pop("image").removeprefix("'"))):
                raise LabelError(f"{origin}: names no film; fill in its image, or delete the row")
            try:
                details = {key: _value(key, cell, day_first) for key, cell in row.items()}
                Patient(**details)
            except ValueError as error:
                raise LabelError(f"{origin}: {error}; correct the row") from error
            if self._rows.setdefault(name, (origin, details))[1] != details:
                raise LabelError(f"{origin}: its film has an earlier row that differs; keep one")

    def details_of(self, films: Sequence[Path]) -> dict[Path, Details]:
        """Give each film the row that names it most fully. No row may fit two films."""
        films_by_row = defaultdict(list)
        for film in films:
            films_by_row[next((it for it in film_names(film) if it in self._rows), ())].append(film)
        if unlisted := films_by_row.pop((), []):
            names = ", ".join(film.name for film in unlisted[:3])
            _log.warning(
                f"warning: {self.path}: has no row for {len(unlisted)} films, such as {names}"
            )
        for name, (first, *others) in films_by_row.items():
            if others:
                raise LabelError(
                    f"{self._rows[name][0]}: fits both {first} and {others[0]}; "
                    "name its film with the folder and the extension"
                )
        return {film: self._rows[name][1] for name, (film,) in films_by_row.items()}


def read_patients(source: PatientTable | str, films: Sequence[Path]) -> dict[Path, Details]:
    """Return the details of those films that a table lists, or for ``DICOM`` that have a header."""
    if isinstance(source, PatientTable):
        return source.details_of(films)
    found = {film: details for film in films if (details := _header_details(film))}
    if count := len(films) - len(found):
        _log.warning(f"warning: {count} films have no DICOM header with a patient's details")
    return found


def _cells_by_field(path: Path, rows: list[Row]) -> Iterator[tuple[str, dict[str, str]]]:
    for position, (line, titles) in enumerate(rows[:20]):
        fields = list(map(_field_of, titles))
        if "image" not in fields or len(set(fields) - {None}) < 2:
            continue
        if twice := [it for it in _TITLES if fields.count(it) > 1]:
            raise LabelError(f"{path}, line {line}: has two columns for the {twice[0]}; keep one")
        if unused := [title for title, it in zip(titles, fields, strict=True) if title and not it]:
            _log.warning(f"warning: {path}: the columns {', '.join(unused)} are not used")
        for line, cells in rows[position + 1 :]:
            if any(cells[len(titles) :]):
                raise LabelError(
                    f"{path}, line {line}: has more cells than the header; quote a name that "
                    "holds the separator"
                )
            row = {
                it: cell for it, cell in zip(fields, cells + [""] * len(fields), strict=False) if it
            }
            if halves := [row.pop(it) for it in ("first_name", "last_name") if it in row]:
                row["name"] = " ".join(filter(None, [*halves, row.get("name")]))
            if cells != titles:
                yield f"{path}, line {line}", row
        return
    raise LabelError(f"{path}: no patients found; give a table with the header image,name,sex,age")


def _field_of(title: str) -> str | None:
    plain = re.sub(r"^patients?(?=.)", "", re.sub(r"[\W_]", "", title.casefold()))
    return next((it for it, pattern in _TITLES.items() if re.fullmatch(pattern, plain)), None)


def _value(field: str, cell: str, day_first: bool | None) -> Any:
    if cell.casefold() in _BLANKS:
        return None
    if field == "sex":
        for sex, pattern in _SEXES.items():
            if re.fullmatch(pattern, cell, re.I):
                return sex
        raise ValueError(f"the sex {cell!r} is not F, M or other")
    if field == "age":
        if not (parts := _AGE.fullmatch(cell)):
            raise ValueError(f"the age {cell!r} is not like 12.5 or 12y 6m")
        years, months = (float(it.replace(",", ".")) for it in parts.groups("0"))
        return math.floor(100 * (years + months / 12) + 1e-6) / 100
    return _date(cell, day_first) if field.endswith("date") else " ".join(cell.split())


def _is_day_first(dates: Iterable[str]) -> bool | None:
    """Tell from any date such as 25/03/2014 how a table orders them, or return None."""
    pairs = [it.groups() for it in map(_TWO_SMALL_NUMBERS.match, dates) if it]
    orders = {int(first) > 12 for first, second in pairs if max(int(first), int(second)) > 12}
    return orders.pop() if len(orders) == 1 else None


def _date(cell: str, day_first: bool | None) -> Date:
    if not (pair := _TWO_SMALL_NUMBERS.match(cell)):
        day_first = not re.match(r"\d{4}", cell)  # as in 25.03.2014, but not in 2014-03-25
    elif day_first is None and int(pair[1]) != int(pair[2]) and max(map(int, pair.groups())) <= 12:
        raise ValueError(f"{cell!r} may start with the day or the month, unlike 2014-03-25")
    has_all_parts = len(re.findall(r"\d+|[^\W\d]{3,}", cell)) >= 3 and re.search(r"\d{4}", cell)
    with suppress(OverflowError, ValueError):
        if has_all_parts or re.fullmatch(r"\d{8}", cell):
            return parser.parse(cell, dayfirst=bool(day_first)).date()
    raise ValueError(f"{cell!r} is not a date such as 2014-03-25")


def _header_details(film: Path) -> Details:
    """Read a header's details. One that makes no sense is left out, and no message quotes it."""
    import pydicom  # it is slow to import

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they may quote the header
            is_dicom = film.suffix.lower() in (".dcm", "")  # even without a preamble
            header = pydicom.dcmread(film, stop_before_pixels=True, force=is_dicom)
            cells = {field: str(header.get(tag) or "") for field, tag in _TAGS.items()}
    except Exception:  # a damaged header can fail in any way, which reading the film reports
        return {}
    # A name is Family^Given^Middle, in one or more scripts that are joined by "=".
    family, _, given = cells["name"].strip("=").partition("=")[0].partition("^")
    cells["name"] = f"{family}, {given.replace('^', ' ')}".strip(", ")
    details: Details = {}
    for field, cell in cells.items():
        with suppress(ValueError):
            Patient(**(more := {**details, field: _value(field, cell, False)}))
            details = more
    return {field: value for field, value in details.items() if value is not None}
