"""The flags of one command, and the edits that they make to each film's record."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, field
from pathlib import Path

from cjl_mm.anatomy import Measurement, Schema
from cjl_mm.io import PatientTable, Result, SpacingTable
from cjl_mm.io.patients import header_details
from cjl_mm.io.records.edits import defining, scaling, stating
from cjl_mm.io.records.patient_edits import (
    cells_of,
    importing_patient,
    is_another_person,
    withdrawing_row,
)
from cjl_mm.io.records.record import Edit
from cjl_mm.io.records.scale import RULER, Millimetres
from cjl_mm.results.rows import Films, NameOf, patient_edits, spacing_edits

# Millimetres to a pixel, "ruler", a table, or None for what a film's file states.
Spacing = Millimetres | str | SpacingTable | None

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReportOptions:
    """The values of ``--patients``, which is a table or "dicom", and of ``--analyses``."""

    patients: PatientTable | str | None = None
    analyses: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Request:
    """The flags of one call.

    Args:
        definitions: Norms and measurements in place of the model's. An empty tuple takes all back.
        named_alone: The film, if the command line names just one.
        is_for_copies: Whether it writes reports. Their norms and analyses apply to every film.
    """

    spacing: Spacing = None
    pixel_aspect: float | None = None
    options: ReportOptions = field(default_factory=ReportOptions)
    definitions: tuple[Measurement, ...] | None = None
    named_alone: Path | None = None
    is_for_copies: bool = False


class EditPlan:
    """The edits that a request makes to each of its films.

    A table's new or changed row applies to any film. A flag changes a reviewed or calibrated film
    only if the call names that film alone. The same holds for millimetres or a pixel's shape that
    would replace a known film's own scale.

    Args:
        others: Every record of the folder, to know which rows already belong to a film.
        shown_as: Returns a film's name, with its folders below the one that was given.

    Attributes:
        held: The films that were spared a change, by the flag and by what spared them.
        order: The films. One that loses its patient comes before the one that gains it.
    """

    def __init__(
        self,
        request: Request,
        films: Films,
        others: Collection[Result],
        schema: Schema,
        shown_as: NameOf,
    ) -> None:
        self.request, self._known, self._shown_as = request, films, shown_as
        self.held: dict[tuple[str, str], set[Path]] = defaultdict(set)
        spacing, patients = request.spacing, request.options.patients
        self._spacings = (
            spacing_edits(spacing, films, others, shown_as)
            if isinstance(spacing, SpacingTable)
            else {}
        )
        self._patients = (
            patient_edits(patients, films, others, shown_as)
            if isinstance(patients, PatientTable)
            else {}
        )
        self._headers = header_details(list(films)) if isinstance(patients, str) else {}
        self._of_earlier_films = _flags_not_repeated(request, others)
        self._scale_flags = dict(_scale_flags(request))
        self._other_flags = dict(_other_flags(request, schema))
        self.order = sorted(films, key=lambda it: self._patients.get(it) is not withdrawing_row)

    def edited(self, film: Path, record: Result) -> Result:
        """Return a film's record with its edits, or raise ``FilmError`` if a table refuses it."""
        flags, result = self._scale_flags | self._other_flags, record
        if details := self._headers.get(film):
            flags["--patients"] = importing_patient(details)
        for flag, edit in flags.items():
            is_for_show = self.request.is_for_copies and flag not in self._scale_flags
            if (changed := result.apply(edit)) is not result and (
                is_for_show or self.reaches(film, record, flag)
            ):
                result = changed
        # A table of today's films need not list those that have a spacing already.
        needs_a_row = film in self._spacings and not (record.given_spacing or record.calibration)
        if of_spacing := self._spacings.get(film):
            result = result.apply(of_spacing)
        elif needs_a_row and isinstance(table := self.request.spacing, SpacingTable):
            table.of(film, self._shown_as(film))  # which raises the reason
        if of_patient := self._patients.get(film):
            result = result.apply(of_patient)
        _warn_of_surprises(film, record, result)
        return result

    def reaches(self, film: Path, record: Result, flag: str) -> bool:
        """Tell whether a flag may change a film, and note it as ``held`` if not."""
        if film == self.request.named_alone:
            return True
        is_a_number = flag == "--pixel-aspect" or (
            flag == "--spacing" and self.request.spacing != RULER
        )
        if record.is_reviewed_or_calibrated:
            self.held[flag, "reviewed or calibrated films"].add(film)
        elif is_a_number and self._known.get(film) and record.has_its_own_scale:
            self.held[flag, "films that have a scale of their own"].add(film)
        else:
            return True
        return False

    def sum_up(self, known: Set[str], changed: Set[str]) -> None:
        """Say how many of the films that had a record were changed, and why others were not."""
        if known:
            _log.warning(
                f"hint: changed {len(known & changed)} of {len(known)} known films, "
                f"and left {len(known - changed)} alone"
            )
        new = sum(record is None for record in self._known.values())
        if new and self._of_earlier_films and not self.request.is_for_copies:
            flags = " and ".join(self._of_earlier_films)
            _log.warning(
                f"warning: earlier films were given {flags}, but not the {new} new ones; "
                "repeat that in this command if it is meant for them too"
            )
        for (flag, kind), films in self.held.items():
            names = ", ".join(sorted(map(str, films))[:3]) + ", …" * (len(films) > 3)
            _log.warning(
                f"hint: {flag} leaves the {kind} as they are ({len(films)}: {names}); "
                "to change one, name it alone"
            )


def _scale_flags(request: Request) -> Iterable[tuple[str, Edit]]:
    if request.spacing is not None and not isinstance(request.spacing, SpacingTable):
        yield "--spacing", scaling(request.spacing)
    if request.pixel_aspect:
        yield "--pixel-aspect", stating(aspect=float(request.pixel_aspect))


def _other_flags(request: Request, schema: Schema) -> Iterable[tuple[str, Edit]]:
    if request.definitions is not None:
        usual = {it.name for it in schema.measurements}
        yield "--norms or --schema", defining(request.definitions, usual)
    if request.options.analyses is not None:
        yield "--analyses", stating(shown_analyses=request.options.analyses)


def _flags_not_repeated(request: Request, records: Collection[Result]) -> list[str]:
    """Name the flags that shape a report, which some records have and the request leaves out."""
    lacks_norms = request.definitions is None and any(it.definitions for it in records)
    lacks_analyses = request.options.analyses is None and any(it.shown_analyses for it in records)
    return ["--norms or --schema"] * lacks_norms + ["--analyses"] * lacks_analyses


def _warn_of_surprises(film: Path, before: Result, after: Result) -> None:
    if after is before:
        return
    if is_another_person(cells_of(before.patient_details), cells_of(after.patient_details)):
        _log.warning(
            f"warning: {film}: now has another patient, and none of the earlier one's details"
        )
    if after.calibration and after.given_spacing != before.given_spacing:
        _log.warning(
            f"hint: {film}: its calibration outranks --spacing; remove that in `cjl review`"
        )
