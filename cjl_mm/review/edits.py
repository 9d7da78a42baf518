"""Check the changes that the page sends against a film's record, and turn them into edits."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec

from cjl_mm.exceptions import CJLError
from cjl_mm.io import FoundLandmark, Patient, Result, RulerReading
from cjl_mm.io.patients import require_plausible
from cjl_mm.io.records.edits import accepting, placing, stating
from cjl_mm.io.records.patient_edits import typing_patient
from cjl_mm.io.records.record import Edit, Placement
from cjl_mm.review import messages
from cjl_mm.review.views import as_message, patient_of, placement_of

_SHORTEST_RULER = 10  # pixels
_RULER_MM = (0.1, 1000)
_LONGEST_NOTE = 500
_SWITCHES = {
    messages.ShapeEdit: "shape_confirmed",
    messages.ReviewedEdit: "reviewed",
    messages.RejectedEdit: "rejected",
}


class EditError(CJLError):
    """A change is malformed, or asks for the impossible."""


class ConflictError(EditError):
    """The thing to be changed was changed meanwhile."""


def parsed(body: object, kind: Any) -> Any:
    """Return a request's JSON as a message of some kind, or raise ``EditError``."""
    try:
        return msgspec.convert(body, kind)
    except msgspec.ValidationError as error:
        raise EditError(f"The change is malformed ({error}).") from error


def checked(
    change: messages.Edit, result: Result, to_place: Mapping[str, messages.Point | None]
) -> Edit:
    """Return the edit that makes a change, or raise ``EditError``.

    ``to_place`` maps each landmark that no network finds to its proposal, if it has one.
    """
    match change:
        case messages.LandmarkEdit(name, _, after) if name in to_place:
            placed = result.given.corrections.get(name)
            _require_current(change, placed and messages.Placement(*placed))
            return _placing(name, after, result, to_place[name])
        case messages.LandmarkEdit(name, _, after):
            _require_current(change, placement_of(landmark := _landmark(name, result)))
            if after is None and landmark.is_given and not landmark.predicted:
                raise EditError(f"No model has placed {name}; mark it as unseen instead.")
            return _placing(name, after, result)
        case messages.AcceptedEdit(name, _, after):
            return _accepting(_landmark(name, result), after)
        case messages.OutlineEdit(name, _, after):
            return _hiding(name, after, result)
        case messages.CalibrationEdit(_, after):
            _require_current(change, as_message(result.calibration, messages.Ruler | None))
            return stating(calibration=after and _ruler(after, result))
        case messages.PatientEdit(_, after):
            _require_current(change, patient_of(result))
            return typing_patient(_patient(after))
        case messages.NoteEdit(_, after):
            _require_current(change, result.review_note)
            if len(after) > _LONGEST_NOTE:
                raise EditError(f"A note may have {_LONGEST_NOTE} characters.")
            return stating(review_note=after)
        case messages.AnalysesEdit(_, after):  # it holds no work that another tab could lose
            return stating(shown_analyses=tuple(after))
    return stating(**{_SWITCHES[type(change)]: change.after})


def _require_current(change: messages.Edit, value: object) -> None:
    # The value after counts too, so that a change whose answer was lost can be sent again.
    if value not in (change.before, change.after):
        raise ConflictError(
            "Another tab changed this meanwhile. Its change is kept, and now shown."
        )


def _landmark(name: str, result: Result) -> FoundLandmark:
    try:
        return result[name]
    except KeyError as error:
        raise EditError(f"The film has no landmark {name}.") from error


def _placing(
    name: str, to: messages.Placement | None, result: Result, proposal: messages.Point | None = None
) -> Edit:
    if to is None:
        return placing(name, None)
    is_near = abs(to.x) < 10 * result.width and abs(to.y) < 10 * result.height
    if not is_near or (to.seen and not result.shows(to.x, to.y)):
        raise EditError(f"{name} would lie off the film, where it cannot be seen.")
    return placing(name, Placement(to.x, to.y, to.seen), to.seen and (to.x, to.y) == proposal)


def _accepting(landmark: FoundLandmark, is_accepted: bool) -> Edit:
    if landmark.is_given:
        raise ConflictError(f"{landmark.name} was moved meanwhile. That is kept, and now shown.")
    if not (landmark.review or landmark.accepted):
        raise EditError(f"{landmark.name} is not flagged.")
    return accepting(landmark.name, is_accepted)


def _hiding(name: str, is_hidden: bool, result: Result) -> Edit:
    if all(contour.name != name for contour in result.contours):
        raise EditError(f"The film has no outline {name}.")
    others = set(result.given.hidden_outlines) - {name}
    return stating(hidden_outlines=tuple(sorted(others | {name} if is_hidden else others)))


def _patient(fields: messages.Patient) -> Patient:
    try:
        require_plausible(patient := msgspec.convert(fields, Patient, from_attributes=True))
    except (ValueError, msgspec.ValidationError) as error:
        raise EditError(f"Check the patient's details: {error}.") from error
    return patient


def _ruler(ruler: messages.Ruler, result: Result) -> RulerReading:
    is_on_the_film = result.shows(*ruler.start) and result.shows(*ruler.end)
    if not (is_on_the_film and math.dist(ruler.start, ruler.end) >= _SHORTEST_RULER):
        raise EditError("Click two marks on the film that lie well apart.")
    if not _RULER_MM[0] <= ruler.mm <= _RULER_MM[1]:
        raise EditError("Give the distance between the marks in millimetres, such as 40.")
    return RulerReading(ruler.start, ruler.end, ruler.mm)
