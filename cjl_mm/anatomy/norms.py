"""Norms as data, each with the patients whom it holds for, and the choice of one for a patient."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np

from cjl_mm.exceptions import SchemaError
from cjl_mm.notices import Notice

AGE = "age"  # the value of ``Norm.by`` for a table by age
Number = int | float  # parsing keeps a whole number whole, as its author wrote it
Sex = Literal["female", "male"]


class Person(Protocol):
    """What the choice of a norm needs to know of a patient."""

    @property
    def sex(self) -> str | None:
        """Any value but "female" and "male" counts as unknown."""

    @property
    def years(self) -> float | None:
        """The age on the day of the film."""

    @property
    def is_a_child(self) -> bool:
        """A birth date can tell this even where the film has no date."""


@dataclass(frozen=True)
class NormRow:
    """A norm's figures ``at`` one age, or at one value of another measurement."""

    at: Number
    ideal: Number | None = None
    sd: Number | None = None
    normal: tuple[Number, Number] | None = None


@dataclass(frozen=True)
class Norm:
    """The normal values of a measurement according to one source, and whom they apply to.

    With an ``sd`` it is a mean, with ``normal`` limits a range, and with an ``ideal`` alone a goal.

    Args:
        sex: The only sex that it holds for.
        ages: The first and the last year of age that it holds for. The last may be None.
        by: What the rows of ``table`` are indexed by: "age", or the name of another measurement.
        table: Rows in rising order, between which the figures are interpolated. Within ``ages``,
            the nearest row holds beyond the table's ends.
        enlargement: How much larger than life the source's films were, or None if that is unknown.
        checked: Whether it was checked against its source, or is the user's own.
        presumed: Whether it is also used for a patient whose age or sex is not known, as the norms
            of ``--norms women`` are.
    """

    source: str = ""
    ideal: Number | None = None
    sd: Number | None = None
    normal: tuple[Number, Number] | None = None
    sex: Sex | None = None
    ages: tuple[Number, Number | None] | None = None
    by: str = ""
    table: tuple[NormRow, ...] = ()
    enlargement: Number | None = 1
    checked: bool = False
    presumed: bool = False

    def check(self, measurement: str) -> None:
        """Raise ``SchemaError`` if its figures contradict each other."""
        rows: Sequence[Norm | NormRow] = self.table or (self,)
        places = [row.at for row in self.table]
        faults = {
            "an `ideal`, or `normal` limits": any(
                it.ideal is None and not it.normal for it in rows
            ),
            "an `ideal` and an `sd` above 0": any(
                it.sd is not None and (it.ideal is None or not it.sd > 0) for it in rows
            ),
            "`normal` limits with the lower one first": any(
                it.normal and not it.normal[0] <= it.normal[1] for it in rows
            ),
            "both `by` and a `table`, or neither": bool(self.by) != bool(self.table),
            "a table in rising order": places != sorted(set(places)),
            "the same figures in each row": len({tuple(_figures(it)) for it in rows}) > 1,
            "an enlargement such as 1.08": not 1 <= (self.enlargement or 1) < 2,
        }
        for need, is_lacking in faults.items():
            if is_lacking:
                raise SchemaError(f"the norm of {measurement!r} needs {need}")

    @property
    def kind(self) -> Literal["mean", "range", "goal"]:
        """Whether it is a mean with an SD, a range, or a single ideal value."""
        return "mean" if self.sd else "range" if self.normal else "goal"

    @property
    def usual(self) -> tuple[float, float] | None:
        """The limits of the usual values: one SD about a mean, or a range. A goal has none."""
        if self.ideal is not None and self.sd:
            return self.ideal - self.sd, self.ideal + self.sd
        return self.normal

    def deviation(self, value: float) -> float | None:
        """Return by how many standard deviations a value exceeds it, if it is a mean."""
        return (value - self.ideal) / self.sd if self.ideal is not None and self.sd else None


def norm_for(
    norms: Sequence[Norm], patient: Person | None, values: Mapping[str, float]
) -> Norm | Notice:
    """Return the first norm that holds for a patient, at life size, or else why none does.

    Without the patient's sex, a source's norms for the two sexes are pooled. ``values`` are the
    film's measurements, for a norm that goes by one of them.
    """
    sex = patient.sex if patient and patient.sex in ("female", "male") else None
    fits = [_fitted(it, patient, values) for it in norms if sex is None or it.sex in (None, sex)]
    fitting = [it for it in fits if isinstance(it, Norm)]
    for norm in fitting:
        if sex or norm.sex is None or norm.presumed:
            return norm
        for other in fitting:
            is_its_pair = other.source == norm.source and other.sex not in (None, norm.sex)
            if is_its_pair and other.kind == norm.kind != "range":
                return _pooled(norm, other)
    if fitting:
        return Notice.of("sex_unknown")
    return fits[0] if fits else Notice.of("no_norm_for_sex" if norms else "no_norm")


def _fitted(norm: Norm, patient: Person | None, values: Mapping[str, float]) -> Norm | Notice:
    """Return a norm's figures for a patient's age and film, or why it has none."""
    years = patient.years if patient else None
    if years is None:
        is_presumed = norm.presumed and not (patient and patient.is_a_child)
        if norm.by == AGE or (norm.ages and not is_presumed):
            return Notice.of("age_unknown")
    elif norm.ages and not _is_within(years, *norm.ages):
        return Notice.of("no_norm_for_age")
    if (factor := norm.enlargement) is None:
        return Notice.of("norm_of_unknown_scale")
    if norm.by:
        first, last = norm.table[0].at, norm.table[-1].at
        if norm.by == AGE:
            age = round(min(max(years or 0, first), last), 1)
            norm = replace(norm, ages=(age, age), **_interpolated(norm.table, age))
        elif norm.by not in values:
            return Notice.of("condition_unknown", measurement=norm.by)
        elif first <= (at := values[norm.by] * factor) <= last:
            norm = replace(norm, **_interpolated(norm.table, at))
        else:
            return Notice.of("beyond_the_table", measurement=norm.by)
    if factor == 1 and not norm.by:
        return norm
    figures = {key: np.divide(figure, factor) for key, figure in _figures(norm).items()}
    return replace(norm, table=(), **_rounded(figures))


def _is_within(years: float, first: float, last: float | None) -> bool:
    return first <= years and (last is None or math.floor(years) <= last)


def _figures(norm: Norm | NormRow) -> dict[str, Any]:
    stated = dict(ideal=norm.ideal, sd=norm.sd, normal=norm.normal)
    return {key: figure for key, figure in stated.items() if figure is not None}


def _interpolated(table: Sequence[NormRow], at: float) -> dict[str, Any]:
    weights = [np.interp(at, [row.at for row in table], unit) for unit in np.eye(len(table))]
    return {
        key: np.dot(weights, [getattr(row, key) for row in table]) for key in _figures(table[0])
    }


def _rounded(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Round to the tenths that reports print, so that a reading agrees with the printed norm."""
    plain = {key: (np.round(figure, 1) + 0).tolist() for key, figure in figures.items()}
    return {key: tuple(it) if isinstance(it, list) else it for key, it in plain.items()}


def _pooled(one: Norm, other: Norm) -> Norm:
    """Return the norm of a sample that has as many of one sex as of the other."""
    both = replace(one, sex=None, ages=one.ages if one.ages == other.ages else None)
    if _figures(one) == _figures(other):
        return both
    means = np.array([one.ideal, other.ideal])
    figures = dict(ideal=means.mean())
    if one.sd and other.sd:
        figures["sd"] = math.sqrt((one.sd**2 + other.sd**2) / 2 + means.var())
    return replace(both, source=f"{one.source}, sexes pooled", normal=None, **_rounded(figures))
