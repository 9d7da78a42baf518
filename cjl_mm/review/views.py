"""A film's record as the page shows it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import convert
from msgspec.structs import asdict

from cjl_mm.anatomy import Schema
from cjl_mm.findings import restored
from cjl_mm.findings.measuring import awaits_confirmation
from cjl_mm.io import CORRECTED, FoundLandmark, Result
from cjl_mm.io.records.patient_edits import cells_of, conflict_of
from cjl_mm.notices import on_the_page
from cjl_mm.reporting import LEGEND, planes_of
from cjl_mm.reporting.analyses import analyses_of, shown_analyses, shown_rows
from cjl_mm.reporting.report_header import is_unfit, scale_line
from cjl_mm.reporting.summary import summary_of
from cjl_mm.reporting.tracing import construction
from cjl_mm.review import messages


def film_summary(digest: str, result: Result, to_place: Sequence[str]) -> messages.Summary:
    """Return what the list shows of a film, and what the page groups films by."""
    patient, names = patient_of(result), {landmark.name for landmark in result.landmarks}
    return messages.Summary(
        id=digest,
        name=result.image or "",
        patient_name=patient.name,
        patient_id=patient.id,
        date=patient.date,
        size=(result.width, result.height),
        has_scale=result.life_size or result.calibration is not None,
        reviewed=result.reviewed,
        rejected=result.rejected,
        flagged=sum(landmark.review and landmark.seen for landmark in result.landmarks),
        unseen=sum(not landmark.seen for landmark in result.landmarks),
        corrected=sum(landmark.origin == CORRECTED for landmark in result.landmarks),
        unplaced=[name for name in to_place if name not in names],
        guesses=[landmark.name for landmark in result.landmarks if landmark.is_a_guess],
    )


def film_details(
    summary: messages.Summary,
    result: Result,
    schema: Schema,
    to_place: Mapping[str, messages.Point | None],
) -> messages.Film:
    """Return all that the page shows of one film. ``to_place`` gives the proposals."""
    (width, height), conflict = result.pixel_shape, conflict_of(result.given)
    return messages.Film(
        summary=summary,
        width=result.width,
        height=result.height,
        aspect=height / width,
        spacing=result.spacing_mm if result.life_size and not is_unfit(result) else None,
        scale=scale_line(result),
        ruler=as_message(result.ruler, messages.Ruler | None),
        calibration=as_message(result.calibration, messages.Ruler | None),
        warnings=list(map(on_the_page, result.warnings)),
        awaits_confirmation=awaits_confirmation(result),
        landmarks=list(_landmarks(result, schema, to_place)),
        planes=[ends.tolist() for ends in planes_of(result, schema).values()],
        outlines=[
            messages.Outline(it.name, it.hidden, [list(part) for part in it.seen_parts])
            for it in result.contours
            if it.seen
        ],
        patient=patient_of(result),
        patient_conflict=messages.Patient(**cells_of(None) | conflict) if conflict else None,
        note=result.review_note,
        analyses=analyses_of(schema),
        shown_analyses=shown_analyses(result, schema),
        topics=[
            messages.Topic(topic, [messages.Sentence(it.text, it.grade, it.basis) for it in own])
            for topic, own in summary_of(result, schema)
        ],
        rows=list(_rows(result, schema)),
        legend=LEGEND,
    )


def patient_of(result: Result) -> messages.Patient:
    """Return a film's patient, with None for what is unknown."""
    return messages.Patient(**cells_of(result.patient_details))


def placement_of(landmark: FoundLandmark) -> messages.Placement | None:
    """Return where a person has put a landmark, or None while it is the model's own."""
    return as_message(landmark, messages.Placement) if landmark.is_given else None


def as_message(value: object, kind: Any) -> Any:
    """Fill a message with the attributes of an object that has the same names."""
    return convert(value, kind, from_attributes=True)


def _landmarks(
    result: Result, schema: Schema, to_place: Mapping[str, messages.Point | None]
) -> Iterator[messages.Landmark]:
    titles = {landmark.name: landmark.title for landmark in schema.landmarks}
    definitions = {definition.name: definition.text for definition in schema.definitions}
    stored = {landmark.name: landmark for landmark in result.landmarks}
    found = [it.name for it in result.prediction.landmarks]
    for name in dict.fromkeys([*found, *to_place, *stored]):
        landmark, is_to_place = stored.get(name), name in to_place and name not in found
        if landmark and not is_to_place:
            model = restored(landmark)
        else:
            x, y = (proposal := to_place[name]) or (result.width / 2, result.height / 2)
            model = FoundLandmark(name, x, y, seen=proposal is not None)
        yield messages.Landmark(
            name=name,
            title=titles.get(name, ""),
            definition=definitions.get(name, ""),
            is_to_place=is_to_place,
            model=as_message(model, messages.ModelPoint),
            placement=placement_of(landmark) if landmark else None,
        )


def _rows(result: Result, schema: Schema) -> Iterator[messages.Row]:
    definitions = {measurement.name: measurement for measurement in schema.measurements}
    for row in shown_rows(result, schema):
        lines, guides = construction(definitions[row.name], result, schema)
        yield messages.Row(
            **asdict(row), lines=np.round(lines, 1).tolist(), guides=np.round(guides, 1).tolist()
        )
