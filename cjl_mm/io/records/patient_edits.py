"""The edits that give a film its patient, from a table or from the review page.

A record keeps the cells that were imported last. They tell what has changed in the table since, and
what a person has typed. A cell that a person has overruled is kept only as a short digest, so that
a cleared name is gone, and yet does not return with the same table.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from cjl_mm.io.patients import Details, Patient
from cjl_mm.io.records.record import Edit, Given

Cells = Mapping[str, Any]  # a patient's fields, as JSON holds them

IDENTITY = ("name", "id", "birth_date")
_OCCASION = ("date", "age")
_OVERRULED = "overruled:"


def cells_of(patient: Patient | Details | None) -> dict[str, Any]:
    """Return a patient's fields as JSON holds them, with None for what is unknown."""
    return msgspec.to_builtins(Patient() if patient is None else patient)


def typing_patient(patient: Patient | None) -> Edit:
    """Enter, correct or clear a patient by hand, which settles any conflict with a table."""
    return lambda given: replace(
        given,
        patient_details=None if patient == Patient() else patient,
        patient_as_imported=overruled(given.patient_as_imported, cells_of(patient)),
    )


def importing_patient(details: Details, row: str | None = None) -> Edit:
    """Take in a table's ``row``, or a header's details.

    Another person than last time replaces the patient whole. Otherwise the cells that have changed
    are taken, unless they contradict what a person typed. Then they wait as a ``conflict_of``.
    """
    cells = cells_of(details)

    def edit(given: Given) -> Given:
        before, patient = given.patient_as_imported, given.patient_details
        rows = given.patient_rows
        if is_another_person(before, cells):
            patient, imported, rows = Patient(**details), cells, ()
        else:
            changed = changed_cells(before, cells)
            imported, now = {**before, **changed}, cells_of(patient)
            is_typed = any(
                before.get(it) is None and now[it] not in (None, cells[it]) for it in changed
            )
            if changed and not (is_typed or is_another_person(now, cells)):
                waiting = (it for it in conflict_of(given) if now[it] is None and it in cells)
                with suppress(ValueError):  # as when the dates contradict a typed age
                    taken = {it: details[it] for it in (*changed, *waiting)}
                    patient = replace(patient or Patient(), **taken)
        return replace(
            given,
            patient_details=None if patient == Patient() else patient,
            patient_as_imported=imported,
            patient_rows=rows if not row or row in rows else (*rows, row),
        )

    return edit


def withdrawing_row(given: Given) -> Given:
    """Take away what a table's row gave, and leave what a person typed."""
    now = cells_of(given.patient_details)
    gave = {it: None for it, cell in given.patient_as_imported.items() if now.get(it) == cell}
    patient = replace(given.patient_details or Patient(), **gave)
    return typing_patient(patient)(replace(given, patient_as_imported={}, patient_rows=()))


def conflict_of(given: Given) -> dict[str, Any]:
    """Return the imported cells that differ from the patient, and that nobody has overruled."""
    now = cells_of(given.patient_details)
    return {
        field: cell
        for field, cell in given.patient_as_imported.items()
        if field in now and cell not in (None, now[field]) and not _is_overruled(cell)
    }


def overruled(imported: Cells, typed: Cells) -> dict[str, Any]:
    """Return imported cells with a digest in place of each that differs from what was typed."""
    return {
        field: cell if cell in (None, typed.get(field)) or _is_overruled(cell) else _digest(cell)
        for field, cell in imported.items()
    }


def changed_cells(before: Cells, cells: Cells) -> dict[str, Any]:
    """Return the cells that differ from those that were imported before."""
    return {field: it for field, it in cells.items() if not _is_same(before.get(field), it)}


def is_another_person(before: Cells, cells: Cells) -> bool:
    """Tell whether name, id and birth date, as far as both have them, mostly differ."""
    votes = _agreements(before, cells, IDENTITY)
    return votes.count(False) > votes.count(True)


def is_the_same_row(before: Cells, cells: Cells) -> bool:
    """Tell whether cells are unchanged, or still describe the same person on the same day."""
    if not changed_cells(before, cells):
        return True
    is_the_person = any(_agreements(before, cells, IDENTITY)) and not is_another_person(
        before, cells
    )
    return is_the_person and all(_agreements(before, cells, _OCCASION))


def _agreements(before: Cells, cells: Cells, fields: tuple[str, ...]) -> list[bool]:
    shared = (it for it in fields if None not in (before.get(it), cells.get(it)))
    return [_is_same(before[it], cells[it]) for it in shared]


def _is_same(before: Any, cell: Any) -> bool:
    return before == cell or (_is_overruled(before) and before == _digest(cell))


def _is_overruled(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith(_OVERRULED)


def _digest(cell: Any) -> str:
    # So short that countless names share it, and none can be told from it.
    return _OVERRULED + hashlib.sha256(str(cell).encode()).hexdigest()[:4]
