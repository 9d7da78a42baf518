"""Take into a result the points that a person has changed in another file."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from cjl_mm.io.labels.entries import Point
from cjl_mm.io.results import CORRECTED, FoundLandmark, Result, corrected

_ROUNDING = 0.02  # pixels


class Merge(NamedTuple):
    """A result with the changes that were ``taken``. The ``unused`` ones differ from it still."""

    result: Result
    taken: list[str]
    unused: list[str]


def seen_points(landmarks: Iterable[FoundLandmark]) -> dict[str, Point]:
    """Return the positions of the landmarks that are seen, by name."""
    return {point.name: (point.x, point.y) for point in landmarks if point.seen}


def merged(result: Result, before: Mapping[str, Point], after: Mapping[str, Point]) -> Merge:
    """Apply a file's changes from ``before`` to ``after``. A point that was deleted is unseen.

    Where the result has changed the same point, it keeps its own.
    """
    own, landmarks = seen_points(result.landmarks), {it.name: it for it in result.landmarks}
    taken, unused = [], []
    for name in landmarks | dict(after):
        point = after.get(name)
        if _is_same(point, before.get(name)) or _is_same(point, own.get(name)):
            continue
        if not _is_same(own.get(name), before.get(name)):
            unused.append(name)
            continue
        taken.append(name)
        if old := landmarks.get(name):
            landmarks[name] = corrected(old, *(point or (old.x, old.y)), seen=point is not None)
        elif point:
            landmarks[name] = FoundLandmark(name, *point, origin=CORRECTED)
    changed = replace(result, landmarks=tuple(landmarks.values())) if taken else result
    return Merge(changed, taken, unused)


def _is_same(first: Point | None, second: Point | None) -> bool:
    return math.dist(first, second) <= _ROUNDING if first and second else first == second
