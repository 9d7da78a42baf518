"""Keep a result right when a person, or another model, changes it."""

from collections.abc import Callable
from dataclasses import replace

from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.findings._contours import retraced
from cjl_mm.findings._measuring import measured
from cjl_mm.findings._spacing import calibrated, keeping_spacing
from cjl_mm.io import CORRECTED, Film, Result, corrected


def keeping_corrections(result: Result, earlier: Result) -> Result:
    """Carry all that a person gave to an earlier result of a film over to a new one.

    A reviewed film keeps all of its points, since those that were left alone were accepted.
    """
    landmarks = {point.name: point for point in result.landmarks}
    for old in earlier.landmarks:
        if earlier.reviewed:
            landmarks[old.name] = old
        elif old.origin == CORRECTED:
            landmarks[old.name] = corrected(landmarks.get(old.name, old), old.x, old.y, old.seen)
    if result.measured_from and result.definitions != earlier.definitions:
        result = replace(result, measured_from=replace(result.measured_from, release=""))
    return replace(
        keeping_spacing(result, earlier),
        model=earlier.model if earlier.reviewed else result.model,
        landmarks=tuple(landmarks.values()),
        reviewed=earlier.reviewed,
        definitions=earlier.definitions,
        other_fields=earlier.other_fields,
    )


def refreshed(
    result: Result, schema: Schema, tracer: Tracer | None, film: Callable[[], Film | None]
) -> Result:
    """Measure and trace a result again if it has changed since it was measured.

    ``film`` is called only if there is tracing to do. Without a film, outdated contours go.
    """
    result, before = calibrated(result, result.calibration), result.measured_from
    has_moved = before is None or before.points != result.basis.points
    if has_moved:
        result = replace(result, contours=())
    if tracer and not result.contours and (pixels := film()):
        result = retraced(result, pixels, schema, tracer)
    if before == result.basis:
        return result
    again = measured(result, schema)
    if before is None or has_moved or before.spacing_mm != result.spacing_mm:
        return again
    # Only the release has changed, so the values that this schema cannot compute still hold.
    names = {it.name for it in again.measurements}
    others = (it for it in result.measurements if it.name not in names)
    return replace(again, measurements=(*again.measurements, *others))
