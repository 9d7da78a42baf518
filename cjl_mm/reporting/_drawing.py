"""What the overlay, the SVG and the review page draw alike."""

import numpy as np

from cjl_mm.anatomy import Schema, line_ends
from cjl_mm.findings import points_in, unseen_reasons
from cjl_mm.io import Result


def planes_of(result: Result, schema: Schema) -> dict[str, np.ndarray]:
    """Return the (2, 2) ends of each reference plane whose landmarks are all seen."""
    points = points_in(result, schema)
    points[schema.indices(unseen_reasons(result, schema))] = np.nan
    planes = {
        plane.name: np.array(line_ends(plane.line, lambda name: points[schema.index(name)]))
        for plane in schema.planes
    }
    return {name: ends for name, ends in planes.items() if np.isfinite(ends).all()}
