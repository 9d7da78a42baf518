"""Compare a film's values with the norms of its patient, and grade how far each lies from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from statistics import fmean
from typing import NamedTuple

from cjl_mm.anatomy.analysis import Measured
from cjl_mm.anatomy.measurements import Measurement
from cjl_mm.anatomy.norms import Norm, Person, norm_for

_ABOUT_ZERO = 0.5  # millimetres; a finer overjet or overbite cannot be read from a film
_BORDER = 1.25  # on the scale where ±1 are the usual limits: up to here a value is at the border


class Side(str, Enum):
    """Where a value lies. Only a measurement with ``signs`` is ever ``NEGATIVE`` or ``ZERO``."""

    NEGATIVE = "negative"
    ZERO = "zero"
    LOW = "low"
    USUAL = "usual"
    HIGH = "high"


class Grade(str, Enum):
    """How markedly a value deviates from its norm."""

    NONE = "none"  # it was not compared, or only with a goal
    USUAL = "usual"
    BORDERLINE = "borderline"  # just outside the usual values, and its interval reaches them
    SLIGHT = "slight"  # within two standard deviations
    MARKED = "marked"


class Reading(NamedTuple):
    """The outcome of a comparison, as codes that reports put into words.

    A value ``is_uncertain`` if it lies well outside the usual ones, but its interval reaches them.
    """

    side: Side
    grade: Grade
    is_uncertain: bool = False


@dataclass(frozen=True)
class Assessment:
    """A value with the patient's norm at life size, or with the reason why no norm applies."""

    definition: Measurement
    measured: Measured
    norm: Norm | None
    why_no_norm: str = ""

    @property
    def value(self) -> float | None:
        """The value, if a norm can be compared with it."""
        return None if self.measured.enlarged else self.measured.value

    @property
    def deviation(self) -> float | None:
        """By how many standard deviations the value exceeds the norm, if that is a mean."""
        return None if self.norm is None or self.value is None else self.norm.deviation(self.value)

    @property
    def reading(self) -> Reading | None:
        """How the value compares, unless it is withheld or its norm has no limits."""
        if self.value is None:
            return None
        if self.definition.signs and abs(self.value) < _ABOUT_ZERO:
            return Reading(Side.ZERO, Grade.MARKED)
        if self.definition.signs and self.value < 0:
            may_be_zero = self.measured.interval is not None and self.measured.interval[1] >= 0
            return Reading(Side.NEGATIVE, Grade.BORDERLINE if may_be_zero else Grade.MARKED)
        return _graded([self])


def assess(
    definitions: Iterable[Measurement], values: Sequence[Measured], patient: Person | None = None
) -> dict[str, Assessment]:
    """Compare a film's measured values with the norms that apply to its patient.

    Returns an assessment for each measurement's name, in the order of ``definitions``. Each has
    the ``norm`` that was used, the ``deviation`` from it in SDs, and the ``reading``, which says
    on which side of the norm the value lies and how markedly.
    """
    measured = {it.name: it for it in values}
    known = {it.name: it.value for it in values if it.value is not None and not it.enlarged}
    assessments = {}
    for definition in (it for it in definitions if it.name in measured):
        found = norm_for(definition.all_norms, patient, known)
        norm, reason = (found, "") if isinstance(found, Norm) else (None, found)
        name = definition.name
        assessments[name] = Assessment(definition, measured[name], norm, reason)
    return assessments


def joint_reading(assessments: Sequence[Assessment]) -> Reading | None:
    """Grade the mean distance of some values from their norms, leaving out those that have none."""
    return assessments[0].reading if len(assessments) == 1 else _graded(assessments)


def _graded(assessments: Sequence[Assessment]) -> Reading | None:
    known = [(it, distances) for it in assessments if (distances := _distances(it))]
    if not known:
        return None
    low, distance, high = (round(fmean(own[at] for _, own in known), 9) for at in range(3))
    if abs(distance) <= 1:
        return Reading(Side.USUAL, Grade.USUAL)
    side = Side.LOW if distance < 0 else Side.HIGH
    may_be_usual = low <= 1 and high >= -1
    if may_be_usual and abs(distance) <= _BORDER:
        return Reading(side, Grade.BORDERLINE)
    is_slight = abs(distance) <= 2 and all(it.deviation is not None for it, _ in known)
    return Reading(side, Grade.SLIGHT if is_slight else Grade.MARKED, may_be_usual)


def _distances(it: Assessment) -> list[float]:
    """Return the interval's start, the value and its end, on a scale where ±1 are usual limits."""
    if it.value is None or it.norm is None or (limits := it.norm.usual) is None:
        return []
    # The value is taken as reports print it, so that "5.0" is never above a limit of 5.
    value = round(it.value, 1) if it.measured.unit else it.value
    start, end = it.measured.interval or (value, value)
    middle, half = fmean(limits), max((limits[1] - limits[0]) / 2, 1e-9)
    return [(own - middle) / half for own in (start, value, end)]
