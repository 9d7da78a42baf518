"""The traced outlines of a result."""

from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema, Tracer
from cjl_mm.imaging import size_of, transform_points, with_square_pixels
from cjl_mm.io import TRACER_FILE, Film, TracedContour, read_tracer
from cjl_mm.resources import ASSETS_DIR

# Another anatomy may share a few of the skull's names, such as A and B, by chance.
_SHARED_LANDMARKS = 10
_LEAST_SHARE_ON_FILM = 0.5


def tracer_for(folder: Path, schema: Schema) -> Tracer | None:
    """Return a model folder's own tracer, or else the shipped one if it suits the schema."""
    if (folder / TRACER_FILE).is_file():
        return read_tracer(folder / TRACER_FILE)
    shipped = read_tracer(ASSETS_DIR / TRACER_FILE)
    shared = [name for name in shipped.landmarks if schema.find(name) is not None]
    return shipped if len(shared) >= _SHARED_LANDMARKS else None


def trace_contours(
    tracer: Tracer, film: Film, schema: Schema, points: np.ndarray, trusted: bool
) -> tuple[TracedContour, ...]:
    """Trace a film in its own pixels. Without ``trusted`` landmarks no contour counts as seen."""
    square, to_square = with_square_pixels(film.pixels, film.pixel_shape)
    contours = []
    for name, curve in tracer(square, schema, transform_points(to_square, points)).items():
        whole = transform_points(np.linalg.inv(to_square), curve).round(1)
        shown = _longest_part_within(whole, size_of(film.pixels))
        seen = len(shown) >= max(_LEAST_SHARE_ON_FILM * len(whole), 2)
        kept = tuple((x, y) for x, y in (shown if seen else whole).tolist())
        contours.append(TracedContour(name, kept, seen and trusted))
    return tuple(contours)


def _longest_part_within(curve: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    inside = np.flatnonzero(((curve >= 0) & (curve <= np.subtract(size, 1))).all(axis=1))
    parts = np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)
    return curve[max(parts, key=len)]
