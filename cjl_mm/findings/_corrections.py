"""A person's changes to a result. Each keeps what it replaces, so that it can be taken back."""

from dataclasses import replace

from cjl_mm.findings._spacing import calibrated
from cjl_mm.io import CORRECTED, FoundLandmark, Result


def corrected(landmark: FoundLandmark, x: float, y: float, seen: bool = True) -> FoundLandmark:
    """Return a landmark where a person puts it, with the model's own beside it."""
    x, y = round(x, 2), round(y, 2)
    return FoundLandmark(landmark.name, x, y, None, False, seen, CORRECTED, restored(landmark))


def restored(landmark: FoundLandmark) -> FoundLandmark:
    """Return a landmark as it was before any correction."""
    return landmark.predicted or landmark


def keeping_corrections(result: Result, earlier: Result) -> Result:
    """Carry what a person did to an earlier result of a film over to a new one.

    A reviewed film keeps all of its points, since those that were left alone were accepted.
    """
    if earlier.calibration:
        result = calibrated(result, earlier.calibration)
    if not earlier.is_edited:
        return result
    landmarks = {point.name: point for point in result.landmarks}
    for old in earlier.landmarks:
        if earlier.reviewed or old.origin == CORRECTED:
            landmarks[old.name] = old
    return replace(
        result,
        model=earlier.model if earlier.reviewed else result.model,
        landmarks=tuple(landmarks.values()),
        contours=earlier.contours,
        reviewed=earlier.reviewed,
    )
