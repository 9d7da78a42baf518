"""The changes that the page sends.

Each names one thing, with its value before and after. Undoing swaps the two, and a tab that is out
of date is known by its value before.
"""

import math
from dataclasses import replace
from typing import Any

from cjl_mm.exceptions import CJLError
from cjl_mm.findings import calibrated, corrected, restored
from cjl_mm.io import CORRECTED, FoundLandmark, Result, RulerReading

_SHORTEST_RULER = 10  # pixels
_RULER_MM = (0.1, 1000)


class EditError(CJLError):
    """A change is malformed, or asks for the impossible."""


class ConflictError(EditError):
    """The thing to be changed was changed meanwhile."""


def placement(landmark: FoundLandmark) -> dict[str, Any] | None:
    """Return a landmark's value in an edit, which is None while it is the model's own."""
    if landmark.origin != CORRECTED:
        return None
    return dict(x=landmark.x, y=landmark.y, seen=landmark.seen)


def edited(result: Result, edit: Any) -> Result:
    """Return a result with one change, and without the measurements and contours that follow."""
    try:
        kind, after = edit["kind"], edit["after"]
        if kind == "landmark":
            old = result[edit["name"]]
            _require_current(edit, placement(old))
            new = _placed(old, after, result) if after else restored(old)
            return replace(
                result, landmarks=tuple(new if it is old else it for it in result.landmarks)
            )
        if kind == "calibration":
            ruler = result.calibration
            _require_current(
                edit, ruler and dict(start=list(ruler.start), end=list(ruler.end), mm=ruler.mm)
            )
            return calibrated(result, _ruler(after, result) if after else None)
        if kind == "shape":
            _require_current(edit, result.shape_confirmed)
            return replace(result, shape_confirmed=bool(after))
        if kind == "reviewed":
            _require_current(edit, result.reviewed)
            return replace(result, reviewed=bool(after))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise EditError(f"The change is malformed ({error!r}).") from error
    raise EditError(f"There is no change of the kind {kind!r}.")


def _require_current(edit: Any, value: Any) -> None:
    # The value after counts too, so that a change whose answer was lost can be sent again.
    if value not in (edit["before"], edit["after"]):
        raise ConflictError(
            "Another tab changed this meanwhile. Its change is kept, and now shown."
        )


def _placed(landmark: FoundLandmark, after: Any, result: Result) -> FoundLandmark:
    x, y, seen = float(after["x"]), float(after["y"]), bool(after["seen"])
    if not (abs(x) < 10 * result.width and abs(y) < 10 * result.height) or (
        seen and not result.shows(x, y)
    ):
        raise EditError(f"{landmark.name} would lie off the film; mark it as unseen instead.")
    return corrected(landmark, x, y, seen)


def _ruler(after: Any, result: Result) -> RulerReading:
    start, end = ((float(x), float(y)) for x, y in (after["start"], after["end"]))
    if not (
        result.shows(*start) and result.shows(*end) and math.dist(start, end) >= _SHORTEST_RULER
    ):
        raise EditError("Click two marks on the film that lie well apart.")
    if not _RULER_MM[0] <= (mm := float(after["mm"])) <= _RULER_MM[1]:
        raise EditError("Give the distance between the marks in millimetres, such as 40.")
    return RulerReading(start, end, mm)
