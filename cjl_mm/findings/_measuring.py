"""A result's measurements, and the warnings about them."""

from dataclasses import replace

import numpy as np

from cjl_mm.anatomy import Schema, analyse, spacing_warnings
from cjl_mm.imaging import Ellipse, rms_radius
from cjl_mm.io import NO_SPACING, Result

# In RMS radii, about 1.3 mm: Aariz's doctors differ by 1.07 mm when they label a film twice.
_LABELLERS_ELLIPSE = 0.028
_NOT_SEEN = "not seen: "
_DERIVED_WARNINGS = (NO_SPACING, "this spacing makes", _NOT_SEEN)


def measured(result: Result, schema: Schema) -> Result:
    """Return the result with the measurements and warnings of its landmarks and spacing."""
    points, unseen = points_in(result, schema), unseen_reasons(result)
    has_ellipses = any((point.predicted or point).ellipse for point in result.landmarks)
    ellipses = ellipses_of(result, schema) if has_ellipses else None
    spacing, ratio = result.spacing_mm, result.pixel_aspect_ratio
    seen_points = points.copy()
    seen_points[schema.indices(unseen)] = np.nan
    warnings = [
        *(spacing_warnings(schema, seen_points, spacing) if spacing else [NO_SPACING]),
        *(text for text in result.warnings if not text.startswith(_DERIVED_WARNINGS)),
    ]
    if unseen:
        warnings.append(f"{_NOT_SEEN}{', '.join(unseen)}; what depends on them is withheld")
    measurements = analyse(schema, points, spacing, ellipses, ratio, unseen)
    return replace(result, measurements=measurements, warnings=tuple(warnings))


def points_in(result: Result, schema: Schema) -> np.ndarray:
    """Return the (K, 2) landmarks in a schema's order, with NaN for those that the result lacks."""
    points = np.full((len(schema), 2), np.nan)
    for landmark in result.landmarks:
        if (index := schema.find(landmark.name)) is not None:
            points[index] = landmark.x, landmark.y
    return points


def ellipses_of(result: Result, schema: Schema) -> list[Ellipse]:
    """Return each landmark's 90 % region. One that has none gets a typical labeller's."""
    radius = _LABELLERS_ELLIPSE * rms_radius(result.points)
    own = {schema.find(landmark.name): landmark.ellipse for landmark in result.landmarks}
    return [own.get(index) or Ellipse(radius, radius, 0) for index in range(len(schema))]


def unseen_reasons(result: Result) -> dict[str, str]:
    """Return a phrase such as "Me is off the film" for each landmark that is not seen."""
    return {
        point.name: point.name
        + (" is hidden" if result.shows(point.x, point.y) else " is off the film")
        for point in result.landmarks
        if not point.seen
    }
