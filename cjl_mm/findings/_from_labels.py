"""A result that no model made."""

import logging
from dataclasses import replace

from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.exceptions import LabelError
from cjl_mm.findings._corrections import refreshed
from cjl_mm.findings._measuring import measured
from cjl_mm.findings._spacing import Spacing, spacing_of, with_spacing
from cjl_mm.imaging import size_of
from cjl_mm.io import (
    CORRECTED,
    Film,
    FoundLandmark,
    LabelledFilm,
    Result,
    placement_fault,
    sha256_of,
)
from cjl_mm.notices import Notice

NO_MODEL = "none; made from labels"


def analyse_labels(
    labels: LabelledFilm, film: Film, schema: Schema, tracer: Tracer | None, spacing: Spacing = None
) -> Result:
    """Measure and trace a labelled film.

    If the labels are a result, that keeps its ellipses, its corrections and its unseen points.
    """
    if not labels.landmarks:
        raise LabelError(f"{labels.origin}: has no landmarks; label the film, or leave it out")
    result = labels.result or _as_result(labels, film, schema)
    if fault := placement_fault(labels, film.pixels, schema):
        warnings = *result.warnings, Notice.of("misplaced_labels")
        result = replace(result, warnings=tuple(dict.fromkeys(warnings)))
        logging.getLogger(__name__).warning(f"warning: {fault}")
    result = with_spacing(result, film, schema, spacing_of(labels.path, spacing))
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
        image_sha256=sha256_of(labels.path),
        pixel_aspect_ratio=film.pixel_aspect_ratio,
        given_spacing=labels.spacing_mm and labels.spacing_mm[0],
    )
