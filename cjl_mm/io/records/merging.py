"""Take into a result the points that a person has changed in another program, or in a copy."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from cjl_mm.io.records.edits import accepting, placing, stating
from cjl_mm.io.records.record import FoundLandmark, Placement, Result

Point = tuple[float, float]

_ROUNDING = 0.02  # pixels
# What a copy of a record may hold beside its points, as a message names it.
_OTHER_WORK = dict(
    calibration="the calibration",
    patient_details="the patient",
    review_note="the note",
    reviewed="the mark as reviewed",
    rejected="the rejection",
)


class Merge(NamedTuple):
    """A merged result, with the names of the changes that were ``taken`` and left ``unused``."""

    result: Result
    taken: list[str]
    unused: list[str]


def seen_points(landmarks: Iterable[FoundLandmark]) -> dict[str, Point]:
    """Return the positions of the landmarks that are seen, by name."""
    return {point.name: (point.x, point.y) for point in landmarks if point.seen}


def merged(result: Result, before: Mapping[str, Point], after: Mapping[str, Point]) -> Merge:
    """Three-way merge: apply the difference between ``before`` and ``after`` to a result.

    A point that was deleted is unseen. Where both have changed a point, the result's stays.
    """
    own, landmarks = seen_points(result.landmarks), {it.name: it for it in result.landmarks}
    taken, unused = {}, []
    for name in landmarks | dict(after):
        point = after.get(name)
        if _is_same(point, before.get(name)) or _is_same(point, own.get(name)):
            continue
        if _is_same(own.get(name), before.get(name)):
            taken[name] = Placement(*(point or own[name]), seen=point is not None)
        else:
            unused.append(name)
    return Merge(result.apply(*map(placing, taken, taken.values())), list(taken), unused)


def joined(result: Result, copy: Result) -> Merge:
    """Add the points that were corrected only in a copy of a record, as a sync tool leaves one."""
    own, other = result.given.corrections, copy.given.corrections
    taken = {name: point for name, point in other.items() if name not in own}
    unused = [name for name, point in other.items() if own.get(name, point) != point]
    for field, words in _OTHER_WORK.items():
        if (value := getattr(copy.given, field)) and value != getattr(result.given, field):
            unused.append(words)
    is_alike = copy.prediction == result.prediction  # else other points were accepted
    accepted = map(accepting, copy.given.accepted if is_alike else ())
    placed = (placing(name, at, name in copy.given.proposed) for name, at in taken.items())
    # Nobody has reviewed the film with these points, unless that was done in the copy.
    reviewed = stating(reviewed=result.reviewed and (copy.reviewed or not taken))
    return Merge(result.apply(*placed, *accepted, reviewed), list(taken), unused)


def with_moved_points_as_corrections(result: Result) -> Result:
    """Count a point as corrected if it no longer lies where the result was measured from."""
    if not result.measured_from:
        return result
    measured, landmarks, edits = result.measured_from.points, [], []
    for point in result.prediction.landmarks:
        now = Placement(point.x, point.y, point.seen)
        if point.name not in result.given.corrections and measured.get(point.name, now) != now:
            edits.append(placing(point.name, now))
            point = replace(point, **measured[point.name]._asdict())
        landmarks.append(point)
    if not edits:
        return result
    prediction = replace(result.prediction, landmarks=tuple(landmarks))
    return replace(result, prediction=prediction).apply(*edits)


def _is_same(first: Point | None, second: Point | None) -> bool:
    return math.dist(first, second) <= _ROUNDING if first and second else first == second
