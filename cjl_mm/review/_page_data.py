"""Results as the page shows them. ``page/src/types.ts`` declares the same fields."""

from dataclasses import asdict
from typing import Any

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.findings import restored
from cjl_mm.imaging import rms_radius
from cjl_mm.io import CORRECTED, Result
from cjl_mm.notices import on_the_page
from cjl_mm.reporting import LEGEND, analysis_rows, planes_of
from cjl_mm.results import placement


def doubt(result: Result) -> tuple[int, float]:
    """Rank a film by the landmarks that the model flagged, and then by the size of its ellipses."""
    own = [restored(landmark) for landmark in result.landmarks]
    sizes = [landmark.ellipse.major for landmark in own if landmark.ellipse]
    flagged = sum(landmark.review + 2 * (not landmark.seen) for landmark in own)
    return flagged, float(np.mean(sizes or [0])) / rms_radius(result.points)


def summary(result: Result) -> dict[str, Any]:
    """Return a film's entry in the list."""
    return dict(
        name=result.image,
        reviewed=result.reviewed,
        flagged=sum(landmark.review and landmark.seen for landmark in result.landmarks),
        unseen=sum(not landmark.seen for landmark in result.landmarks),
        corrected=sum(landmark.origin == CORRECTED for landmark in result.landmarks),
    )


def details(result: Result, schema: Schema) -> dict[str, Any]:
    """Return all that the page shows of one film."""
    titles = {landmark.name: landmark.title for landmark in schema.landmarks}
    definitions = {definition.name: definition.text for definition in schema.definitions}
    width, height = result.pixel_shape
    return dict(
        summary=summary(result),
        width=result.width,
        height=result.height,
        aspect=height / width,
        spacing=result.spacing_mm,
        spacingSource=result.spacing_source,
        ruler=result.ruler and asdict(result.ruler),
        calibration=result.calibration and asdict(result.calibration),
        warnings=list(map(on_the_page, result.warnings)),
        landmarks=[
            dict(
                name=landmark.name,
                title=titles.get(landmark.name, ""),
                definition=definitions.get(landmark.name, ""),
                model=asdict(restored(landmark)),
                placement=placement(landmark),
            )
            for landmark in result.landmarks
        ],
        planes=[ends.tolist() for ends in planes_of(result, schema).values()],
        contours=[contour.points for contour in result.contours if contour.seen],
        rows=[row._asdict() for row in analysis_rows(result.measurements, schema)],
        legend=LEGEND,
    )
