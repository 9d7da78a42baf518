"""Keep a result right when a person or another model changes it, or labels make it."""

import logging
from collections.abc import Callable
from dataclasses import replace

import msgspec
import numpy as np

from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.findings.measuring import measured, retraced
from cjl_mm.findings.spacing import (
    Spacing,
    at_life_size,
    calibrated,
    keeping_spacing,
    spacing_of,
    with_aspect,
    with_spacing,
)
from cjl_mm.imaging import size_of
from cjl_mm.io import (
    CORRECTED,
    Film,
    FoundLandmark,
    LabelledFilm,
    Patient,
    Result,
    corrected,
    placement_fault,
    sha256_of,
    shape_fault,
)
from cjl_mm.io.patients import Details
from cjl_mm.notices import Notice

NO_MODEL = "none; made from labels"


def keeping_corrections(result: Result, earlier: Result) -> Result:
    """Carry all that a person gave to an earlier result of a film over to a new one.

    A reviewed film keeps all of its points, since those that were left alone were accepted.
    """
    landmarks = {point.name: point for point in result.landmarks}
    for old in earlier.landmarks:
        if earlier.reviewed or (old.accepted and old.origin != CORRECTED):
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
        shape_confirmed=result.shape_confirmed or earlier.shape_confirmed,
        rejected=earlier.rejected,
        review_note=earlier.review_note,
        patient_details=earlier.patient_details,
        patient_as_imported=earlier.patient_as_imported,
        shown_analyses=earlier.shown_analyses,
        definitions=earlier.definitions,
        other_fields=earlier.other_fields,
    )


def with_patient(result: Result, details: Details) -> Result:
    """Take in the details that have changed since the last import, so that corrections stay."""
    before, now = result.patient_as_imported, msgspec.to_builtins(details)
    changed = {field: details[field] for field in details if now[field] != before.get(field)}
    if not changed:
        return result
    try:
        patient = replace(result.patient_details or Patient(), **changed)
    except ValueError as error:
        raise FilmError(
            f"{result.image}: with the details that it has, {error}; correct them in `cjl review`"
        ) from error
    return replace(result, patient_details=patient, patient_as_imported=before | now)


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
    if before is None or replace(before, release=result.basis.release) != result.basis:
        return again
    # Only the release has changed, so the values that this schema cannot compute still hold.
    names = {it.name for it in again.measurements}
    others = (it for it in result.measurements if it.name not in names)
    return replace(again, measurements=(*again.measurements, *others))


def analyse_labels(
    labels: LabelledFilm,
    film: Film | None,
    schema: Schema,
    tracer: Tracer | None,
    spacing: Spacing = None,
    pixel_aspect: float | None = None,
) -> Result:
    """Measure a labelled film, and trace it if its pixels are at hand.

    If the labels are a result, that keeps its ellipses, its corrections and its unseen points.
    """
    if not labels.landmarks:
        raise LabelError(f"{labels.origin}: has no landmarks; label the film, or leave it out")
    # Without the film, the labels tell all that is needed of it.
    shown = film or Film(np.zeros((1, 1), np.uint8), pixel_aspect_ratio=labels.pixel_aspect_ratio)
    result = with_aspect(labels.result or _as_result(labels, shown, schema), pixel_aspect)
    if (
        fault := placement_fault(labels, film.pixels, schema)
        if film
        else shape_fault(labels, schema)
    ):
        warnings = *result.warnings, Notice.of("misplaced_labels")
        result = replace(result, warnings=tuple(dict.fromkeys(warnings)))
        logging.getLogger(__name__).warning(f"warning: {fault}")
    result = with_spacing(result, shown, schema, spacing_of(labels.path, spacing))
    result = at_life_size(result, film, schema) if film else result
    return measured(refreshed(result, schema, tracer, lambda: film), schema)


def _as_result(labels: LabelledFilm, film: Film, schema: Schema) -> Result:
    return Result(
        labels.path.name,
        *size_of(film.pixels),
        model=NO_MODEL,
        spacing_mm=labels.spacing_mm or film.spacing_mm,
        spacing_source="the labels" if labels.spacing_mm else film.spacing_source,
        landmarks=tuple(
            FoundLandmark(name, *labels.landmarks[name], origin=CORRECTED)
            for name in schema.names
            if name in labels.landmarks
        ),
        warnings=(film.spacing_warning,) if film.spacing_warning and not labels.spacing_mm else (),
        image_sha256=sha256_of(labels.path) if labels.path.is_file() else None,
        pixel_aspect_ratio=film.pixel_aspect_ratio,
        given_spacing=labels.spacing_mm and labels.spacing_mm[0],
    )
