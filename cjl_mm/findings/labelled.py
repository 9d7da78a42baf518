"""Make a record of a film that a person has labelled in another program."""

import logging

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io import Film, LabelledFilm, Result, placement_fault, sha256_of, shape_fault
from cjl_mm.io.records.record import FilmFacts, Given, Noticed, Placement, Prediction
from cjl_mm.io.records.scale import BY_LABELS, GivenSpacing

NO_MODEL = "none; made from labels"


def record_of_labels(labels: LabelledFilm, film: Film | None, schema: Schema) -> Result:
    """Return labels as a record without findings. Labels that are a record already stay that."""
    if not labels.landmarks:
        raise LabelError(f"{labels.origin}: has no landmarks; label the film, or leave it out")
    if labels.result:
        return labels.result
    fault = placement_fault(labels, film.pixels, schema) if film else shape_fault(labels, schema)
    if fault:
        logging.getLogger(__name__).warning(f"warning: {fault}")
    # Without the film, the labels tell all that is needed of it.
    facts = FilmFacts(labels.path.name, 1, 1, stated_aspect=labels.pixel_aspect_ratio)
    if film:
        facts = FilmFacts.of(film, facts.image, sha256_of(labels.path))
    points = {it: Placement(*labels.landmarks[it]) for it in schema.names if it in labels.landmarks}
    spacing = GivenSpacing(labels.spacing_mm, BY_LABELS) if labels.spacing_mm else None
    prediction = Prediction(NO_MODEL, noticed=Noticed(misplaced_labels=bool(fault)))
    return Result(facts, prediction, Given(points, spacing=spacing))
