"""A patient's details, from a table or from a DICOM header."""

import logging
import math
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date as Date
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from cjl_mm.exceptions import LabelError
from cjl_mm.io.tables.cells import DateReader, is_missing
from cjl_mm.io.tables.films import FILM, FOLDER, RowsByFilm, describes_films
from cjl_mm.io.tables.table import Column, Layout, Row, read_table

DICOM = "dicom"  # as a source of patients: each film's own header
Details = dict[str, Any]  # the fields of ``Patient`` that a source has, where None is an empty cell

_ADULT_AGE, _OLDEST = 18, 125
_LONGEST_TEXT = 120
_DAYS_A_YEAR = 365.25
_EARLIEST = Date(1900, 1, 2)  # the day before is what many systems store for "unknown"
_DATE_FORM = "( (d+|m+|y+))*"  # as in "Date (dd/mm/yyyy)"
_FILM = "(study|exam|examination|film|image|ceph|x ray|radiograph|acquisition)"


def _column(*titles: str, type: Literal["text", "date"] = "text") -> Column:
    form = _DATE_FORM * (type == "date")
    return Column(tuple(f"(patient s? )?({title}){form}" for title in titles), type)


_LAYOUT = Layout(
    dict(
        image=FILM,
        folder=FOLDER,
        name=_column("(full )?name", "patient"),
        first_name=_column("(first|given|fore) names?"),
        last_name=_column("(last|family|sur) name"),
        id=_column("id|mrn", "(patient|chart|record|hospital|case) (no|nr|number|code|id)"),
        sex=_column("(sex|gender)( [fmw] [fmw])?"),
        age=_column(f"age( at( the)? {_FILM})?( in)?( y| yrs?| years)?"),
        birth_date=_column("birth (date|day)|date of birth|d o b|born", type="date"),
        date=_column(
            f"{_FILM} date|date of( the)? {_FILM}|(date )?taken( on)?", "date", type="date"
        ),
    ),
    describes_films,
    "image,name,sex,age",
)
_TAGS = dict(
    id="PatientID",
    sex="PatientSex",
    age="PatientAge",
    birth_date="PatientBirthDate",
    date="StudyDate",
)
_GARBLED = "\ufffd"
_WHY_LEFT_OUT = dict(
    name="the header does not tell its character set", birth_date="it looks like a placeholder"
)
_SEXES = {
    "female": "f|w|ж|female|woman|girl|weiblich|frau|femme|f[eé]minin|mujer|mulher"
    "|fem[em]*i?nin[oa]|femmina|vrouw|kobieta|kad[i\u0131]n|жен.*|女性?|여성?|여자|أنثى",
    "male": "m|h|м|male|man|boy|m(ä|ae)nnlich|mann|homme|masculino?|hombre|homem|maschi(o|le)"
    "|mężczyzna|erkek|муж.*|男性?|남성?|남자|ذكر",
    "other": "o|x|d|other|diverse?",
    None: "u|unknown",
}
_AGE = re.compile(
    r"(?:(\d+(?:[.,]\d+)?)(?![\d.]) ?(?:y[a-z]*)?)?,? ?(?:(\d+) ?([mwd])[a-z]*)?", re.I
)
_IN_A_YEAR = dict(m=12, w=_DAYS_A_YEAR / 7, d=_DAYS_A_YEAR)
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


def require_plausible(patient: Patient) -> None:
    """Raise ``ValueError`` for a date that no patient can have. An old record may hold one."""
    tomorrow = Date.today() + timedelta(1)  # which it is already in another time zone
    for what, day in (("birth date", patient.birth_date), ("film's date", patient.date)):
        if day and not _EARLIEST <= day <= tomorrow:
            raise ValueError(f"the {what} {day} does not lie between 1900 and today")


class PatientTable:
    """A table with the column ``image``, and any of the fields of ``Patient``.

    Attributes:
        rows: By the ``name_parts`` of a film: its row's origin, and the row's details, or None
            if the row is faulty.
        faults: A line for each row that could not be used. Each is logged too.
        further_columns: The titles that are no field of ``Patient``, such as a study's groups.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.faults: list[str] = []
        self._table = read_table(path, _LAYOUT)
        self.by_film = RowsByFilm(self._table.rows)
        self.further_columns = list(dict.fromkeys(self._table.unused))
        sexes = {row.text("sex").casefold() for row in self._table.rows}
        self._m_is_mujer = "h" in sexes and "f" not in sexes
        _log.warning(f"{path}: {'; '.join(self._as_understood())}")
        self.rows = {
            name: (rows[0].origin, self._agreed_details(rows))
            for name, rows in self.by_film.by_name.items()
        }

    def further_cells(self, film: tuple[str, ...]) -> dict[str, str]:
        """Return a row's cells in the ``further_columns``. ``film`` is a key of ``rows``."""
        cells = dict(zip(self._table.header, self.by_film.by_name[film][0].cells, strict=False))
        return {title: cells.get(title, "") for title in self.further_columns}

    def refuse(self, fault: str) -> None:
        """Report a row that cannot be used, unless it was reported before."""
        if fault not in self.faults:
            self.faults.append(fault)
            _log.error(f"error: {fault}")

    def _agreed_details(self, rows: list[Row]) -> Details | None:
        try:
            details = self._details(rows[0])
            if not (other := next((it for it in rows[1:] if self._details(it) != details), None)):
                return details
            self.refuse(f"{other.origin}: its film has another row that differs; keep one")
        except LabelError as error:
            self.refuse(str(error))
        return None

    def _details(self, row: Row) -> Details:
        values = {it: cell for it, cell in row.values().items() if it not in ("image", "folder")}
        if halves := [values.pop(it) for it in ("first_name", "last_name") if it in values]:
            # Beside one half, "name" is the other, unless it holds that half already.
            first, last, name = (row.text(it) for it in ("first_name", "last_name", "name"))
            is_whole = name and all(half in name for half in halves)
            values["name"] = name if is_whole else f"{first or name} {last or name * bool(first)}"
        if self._m_is_mujer and values.get("sex") in ("m", "M"):
            values["sex"] = "female"
        try:
            details = {field: _value(field, cell) for field, cell in values.items()}
            require_plausible(Patient(**details))
        except ValueError as error:
            raise LabelError(f"{row.origin}: {error}; correct the row") from error
        return details

    def _as_understood(self) -> Iterator[str]:
        """Say what was guessed, so that a person can see a wrong guess."""
        titles = self._table.titles.items()
        yield "read " + ", ".join(f"{title!r} as {it.replace('_', ' ')}" for it, title in titles)
        if self._table.unused:
            yield "not used: " + ", ".join(map(repr, self._table.unused))
        names = [row.text(it) for row in self._table.rows for it, _ in titles if "name" in it]
        # Western code pages agree on many accents, so a wrong one may show only in a later name.
        firsts = (next((it for it in names if max(it, default="") > last), "") for last in "~ÿ")
        if shown := " and ".join(map(repr, filter(None, dict.fromkeys(firsts)))):
            yield f"check the spelling of {shown}, and if it is wrong, save the table as .xlsx"


def header_details(films: Sequence[Path]) -> dict[Path, Details]:
    """Return the details in the films' DICOM headers, and warn of what is left out."""
    found: dict[Path, Details] = {}
    left_out = defaultdict(list)
    for film in films:
        cells = _header_cells(film)
        if details := _sensible_details(cells):
            found[film] = details
        for field in (it for it in _WHY_LEFT_OUT if cells.get(it) and it not in details):
            left_out[field].append(film)
    for field, (film, *others) in left_out.items():
        more = f" and {len(others)} other films" * bool(others)
        _log.warning(
            f"warning: {film}{more}: left out the patient's {field.replace('_', ' ')}, as "
            f"{_WHY_LEFT_OUT[field]}; give it in a table or on the review page"
        )
    if count := len(films) - len(found):
        _log.warning(f"warning: {count} films have no DICOM header with a patient's details")
    return found


def read_sex(cell: str) -> str | None:
    """Return "female", "male", "other" or None for a table's cell, or raise ``ValueError``."""
    for sex, pattern in _SEXES.items():
        if re.fullmatch(pattern, cell, re.I):
            return sex
    raise ValueError(f"the sex {cell!r} is not F, M or other")


def _value(field: str, cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    is_a_name = field == "name" and cell.istitle() and cell.isalpha()  # as Na and Nan are
    if is_missing(cell) and not is_a_name:
        return None
    if field == "sex":
        return read_sex(cell)
    if field == "age":
        if not (parts := _AGE.fullmatch(unicodedata.normalize("NFKC", cell))):
            raise ValueError(f"the age {cell!r} is not like 12.5 or 12y 6m")
        years = float((parts[1] or "0").replace(",", "."))
        years += int(parts[2]) / _IN_A_YEAR[parts[3].lower()] if parts[2] else 0
        return math.floor(100 * years + 1e-6) / 100
    return " ".join(cell.split())


def _header_cells(film: Path) -> dict[str, str]:
    import pydicom  # it is slow to import

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they may quote the header
            is_dicom = film.suffix.lower() in (".dcm", "")  # even without a preamble
            header = pydicom.dcmread(film, stop_before_pixels=True, force=is_dicom)
            cells = {field: str(header.get(tag) or "") for field, tag in _TAGS.items()}
            return {"name": _header_name(header), **cells}
    except Exception:  # a damaged header can fail in any way, which reading the film reports
        return {}


def _sensible_details(cells: dict[str, str]) -> Details:
    """Read a header's details. One that makes no sense is left out, and no message quotes it."""
    details: Details = {}
    for field, cell in cells.items():
        with suppress(LabelError, ValueError):
            value: Any = DateReader(())(cell, "") if "date" in field else _value(field, cell)
            require_plausible(Patient(**{field: value}))
            if value and _GARBLED not in cell:  # an age of 0 is a placeholder too
                details[field] = value
    return _without_contradictions(details)


def _without_contradictions(details: Details) -> Details:
    """Let the dates win over a stated age, unless the birth date looks like a placeholder."""
    born, day = details.get("birth_date"), details.get("date")
    if born and day and born >= day:
        del details["birth_date"]
    is_new_year = born and (born.month, born.day) == (1, 1)
    for field in ("birth_date" if is_new_year else "age", "birth_date"):
        try:
            Patient(**details)
        except ValueError:
            details.pop(field, None)
    return details


def _header_name(header: Any) -> str:
    """Return "Family, Given" in the first script that has it, or else ``_GARBLED``."""
    from pydicom.charset import python_encoding

    if not (name := header.get("PatientName")):
        return ""
    declared = header.get("SpecificCharacterSet") or []
    character_sets = {declared} if isinstance(declared, str) else set(declared)
    text, stored = str(name), name.original_string
    is_declared = character_sets - {"", "ISO_IR 6"} and character_sets <= python_encoding.keys()
    if not is_declared or character_sets == {"ISO_IR 100"}:
        try:
            text = stored.decode()  # which many programs write, whatever they declare
        except UnicodeDecodeError:
            text = text if is_declared else _GARBLED
    if _GARBLED in text or "\x1b" in text:
        return _GARBLED
    # A name is Family^Given^Middle, in one or more scripts that are joined by "=".
    family, _, given = text.lstrip("=^ ").partition("=")[0].partition("^")
    return f"{family}, {given.replace('^', ' ')}".strip(", \0")
