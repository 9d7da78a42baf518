"""Match the rows of a table of patients or spacings with films.

A row is matched by the film's name only once. From then on it belongs to that film's pixels, so
that renaming or replacing files never gives a film another's patient.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cjl_mm.io import PatientTable, Result, SpacingTable
from cjl_mm.io.patients import Details
from cjl_mm.io.records.edits import scaling, stating
from cjl_mm.io.records.patient_edits import (
    IDENTITY,
    cells_of,
    importing_patient,
    is_another_person,
    is_the_same_row,
    withdrawing_row,
)
from cjl_mm.io.records.record import Edit
from cjl_mm.io.records.scale import GivenSpacing
from cjl_mm.io.tables.films import RowName

Films = Mapping[Path, Result | None]  # those of a call, each with its record if it has one
NameOf = Callable[[Path], str]

_log = logging.getLogger(__name__)


@dataclass
class _Matching:
    """Finds the row of each film.

    Args:
        names_of: Returns the names of the rows that a record was given.
        holds: Tells whether a row's value is still the one that a record was given.
        shown_as: Returns a film's name, with its folders below the one that was given.
        remedy: What to do if a row that has served another film is meant for this one too.
    """

    table: PatientTable | SpacingTable
    names_of: Callable[[Result], Sequence[str]]
    holds: Callable[[Result, Any], bool]
    shown_as: NameOf
    remedy: str
    kept: dict[Path, RowName] = field(default_factory=dict)  # the rows that films had before
    new: dict[Path, RowName] = field(default_factory=dict)

    def run(self, films: Films, records: Iterable[Result]) -> None:
        served: dict[RowName | None, list[Result]] = defaultdict(list)
        for known in records:
            for row in self._own_rows(known):
                served[row].append(known)
        for film, record in films.items():
            self._match(film, record, served)

    def _match(
        self, film: Path, record: Result | None, served: Mapping[RowName | None, list[Result]]
    ) -> None:
        named, own = self.row_naming(film), self._own_rows(record) if record else []
        unchanged = [row for row in own if self._is_held(row, [record])]
        agrees, is_free = self._is_held(named, [record]), not self._is_held(named, served[named])
        # A film that has its own row does not get another film's by being given that one's name.
        took_a_name = record and self.names_of(record) and named not in own and served[named]
        if named and agrees and (named in own or is_free):
            self.kept[film] = named
        elif unchanged and not (named in own and is_free):  # it was renamed
            self.kept[film] = unchanged[0]
        elif named and is_free and not took_a_name:
            self.new[film] = named
            if not (named in own or self.table.rows[named][1] is None) and served[named]:
                _log.warning(
                    f"warning: {self.table.rows[named][0]}: has changed, and now names {film}, "
                    "though it served another film before; check that it is this film's"
                )
        if named and not agrees and film not in self.new:
            _log.warning(
                f"warning: {self.table.rows[named][0]}: is not applied to {film}, as this film "
                f"was renamed or the row belongs to another film; if the row is "
                f"meant for this one, {self.remedy}"
            )

    def row_naming(self, film: Path) -> RowName | None:
        return self.table.by_film.name_of(film, self.shown_as(film))

    def _own_rows(self, record: Result) -> list[RowName]:
        names_like = self.table.by_film.names_like
        rows = (next(names_like(Path("/", it)), None) for it in self.names_of(record))
        return list(filter(None, rows))

    def _is_held(self, row: RowName | None, records: Iterable[Result | None]) -> bool:
        value = self.table.rows[row][1] if row else None
        return value is not None and any(it and self.holds(it, value) for it in records)


def spacing_edits(
    table: SpacingTable, films: Films, records: Iterable[Result], shown_as: NameOf
) -> dict[Path, Edit | None]:
    """Return the edit of each film whose row is new or changed, and None if it lacks a row."""
    matching = _Matching(
        table,
        lambda record: [record.given.spacing_row.source] if record.given.spacing_row else [],
        lambda record, mm: (
            record.given.spacing_row is not None and record.given.spacing_row.mm == mm
        ),
        shown_as,
        "name it alone with its --spacing",
    )
    matching.run(films, records)
    edits: dict[Path, Edit | None] = {
        film: None for film in films if film not in matching.kept and not matching.row_naming(film)
    }
    for film, row in (matching.kept | matching.new).items():
        mm = table.rows[row][1]
        if film in matching.new:
            edits[film] = scaling(mm, "/".join(row)) if mm else None
        elif mm:  # a spacing that was given since stays
            edits[film] = stating(spacing_row=GivenSpacing(mm, "/".join(row)))
    return edits


def patient_edits(
    table: PatientTable, films: Films, records: Iterable[Result], shown_as: NameOf
) -> dict[Path, Edit]:
    """Return the edit that a table makes to each film."""
    matching = _Matching(
        table,
        lambda record: record.given.patient_rows,
        _holds_patient,
        shown_as,
        "name the patient in `cjl review`, or give the film and the row a new name",
    )
    matching.run(films, records)
    by_row = defaultdict(list)
    for film, row in matching.new.items():
        by_row[row].append(film)
    new = {}
    for row, (film, *namesakes) in by_row.items():
        if namesakes:
            table.refuse(
                f"{table.rows[row][0]}: fits both {film} and {namesakes[0]}; "
                "name its film with the folder and the extension"
            )
        else:
            new[film] = row
    unlisted = [it for it in films if it not in matching.kept and not matching.row_naming(it)]
    if nameless := [it for it in unlisted if not ((own := films[it]) and own.patient_details)]:
        count = f"{len(nameless)} films, such as " * (len(nameless) > 1)
        shown = ", ".join(f"{it}{table.by_film.about_a_namesake(it)}" for it in nameless[:3])
        _log.warning(f"warning: {table.path}: has no row for {count}{shown}")
    edits: dict[Path, Edit] = dict.fromkeys(
        _moved_from(matching, films, unlisted, new), withdrawing_row
    )
    for film, row in (matching.kept | new).items():
        if (details := table.rows[row][1]) is not None:
            edits[film] = importing_patient(details, "/".join(row))
    return edits


def _holds_patient(record: Result, details: Details) -> bool:
    imported = record.patient_as_imported
    return bool(imported) and is_the_same_row(imported, cells_of(details))


def further_cells(table: PatientTable, record: Result) -> dict[str, str]:
    """Return a film's cells in the table's other columns, if its row still has its patient."""
    patient = record.patient_details
    for row in (tuple(name.split("/")) for name in record.given.patient_rows):
        if (details := table.rows.get(row, ("", None))[1]) and _holds_patient(record, details):
            was_cleared = patient is None and any(details.values())
            if not (was_cleared or is_another_person(cells_of(patient), cells_of(details))):
                return table.further_cells(row)
    return dict.fromkeys(table.further_columns, "")


def _moved_from(
    matching: _Matching, films: Films, unlisted: Collection[Path], new: Mapping[Path, RowName]
) -> list[Path]:
    """Return the films whose row was corrected to name another film of the folder.

    A row that names a new film is taken for the patient's next visit, and moves nothing.
    """
    arrivals = {
        film: details
        for film, row in new.items()
        if isinstance(details := matching.table.rows[row][1], dict)
        and any(map(details.get, IDENTITY))
        if not ((record := films[film]) and matching.holds(record, details))
    }
    left = {it: record for it in unlisted if (record := films[it]) and record.given.patient_rows}
    moves = {
        source: target
        for source, record in left.items()
        for target, details in arrivals.items()
        if matching.holds(record, details)
    }
    # A table of today's films alone lists none of the earlier ones, and so takes nothing away.
    is_given_again = matching.kept or len(moves) == len(left)
    moved = []
    for source, target in moves.items():
        if is_given_again and films[target] and not left[source].is_reviewed_or_calibrated:
            moved.append(source)
            _log.warning(
                f"warning: {source}: loses its patient, whose row now names {target}; "
                "if both are that patient's films, give each a row"
            )
        else:
            _log.warning(
                f"hint: {source}: keeps its patient, who now also has {target}; "
                "if that is wrong, clear the patient in `cjl review`"
            )
    return moved
