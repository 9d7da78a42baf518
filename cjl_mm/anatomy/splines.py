"""Contours as centripetal Catmull-Rom splines (Eq 1), and the distance to them (Eq 2)."""

import numpy as np

from cjl_mm.anatomy.schema import Schema
from cjl_mm.exceptions import ConfigError


def catmull_rom(points: np.ndarray, steps: int = 32, closed: bool = False) -> np.ndarray:
    """Sample the cubic spline through (N, 2) points as (N - 1, steps + 1, 2), a row a span.

    The end points are reflected to give every span four control points, so that the curve
    passes through all the points and two points give a straight line. A ``closed`` curve has one
    more span, from the last point to the first.
    """
    if closed:
        return catmull_rom(np.concatenate([points[-1:], points, points[:2]]), steps)[1:-1]
    padded = np.concatenate([[2 * points[0] - points[1]], points, [2 * points[-1] - points[-2]]])
    # Coincident landmarks must not divide by zero.
    gaps = np.sqrt(np.linalg.norm(np.diff(padded, axis=0), axis=1, keepdims=True)).clip(1e-6)
    slopes = np.diff(padded, axis=0) / gaps
    before, after = gaps[:-1], gaps[1:]
    velocities = (after * slopes[:-1] + before * slopes[1:]) / (before + after)

    spans = gaps[1:-1]
    hermite = np.stack([points[:-1], spans * velocities[:-1], points[1:], spans * velocities[1:]])
    t = np.linspace(0, 1, steps + 1)
    basis = [(1 + 2 * t) * (1 - t) ** 2, t * (1 - t) ** 2, t**2 * (3 - 2 * t), t**2 * (t - 1)]
    return np.einsum("ct,csd->std", basis, hermite)


def distance_to_segments(
    x: np.ndarray, y: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Return the distances to N segments from points whose x and y broadcast to (N, H, W)."""
    start_x, start_y = starts.T[..., None, None]
    step_x, step_y = (ends - starts).T[..., None, None]
    dx, dy = x - start_x, y - start_y
    along = ((dx * step_x + dy * step_y) / (step_x**2 + step_y**2).clip(1e-12)).clip(0, 1)
    return np.sqrt((dx - along * step_x) ** 2 + (dy - along * step_y) ** 2)


def nearest_on_polyline(point: np.ndarray, polyline: np.ndarray) -> np.ndarray:
    """Return the point of an (N, 2) polyline that is nearest to ``point``."""
    starts, steps = polyline[:-1], np.diff(polyline, axis=0)
    along = ((point - starts) * steps).sum(axis=1) / (steps**2).sum(axis=1).clip(1e-12)
    candidates = starts + along.clip(0, 1)[:, None] * steps
    return candidates[np.linalg.norm(candidates - point, axis=1).argmin()]


def evenly_spaced(polyline: np.ndarray, count: int) -> np.ndarray:
    """Return ``count`` points at equal distances along an (N, 2) polyline, from end to end."""
    travelled = np.concatenate([[0], np.linalg.norm(np.diff(polyline, axis=0), axis=1).cumsum()])
    stops = np.linspace(0, travelled[-1], count)
    return np.stack([np.interp(stops, travelled, axis) for axis in polyline.T], axis=1)


def spaced_by(polyline: np.ndarray, step: float) -> np.ndarray:
    """Return points about ``step`` apart along an (N, 2) polyline, from end to end."""
    length = np.linalg.norm(np.diff(polyline, axis=0), axis=1).sum()
    return evenly_spaced(polyline, max(round(length / step), 1) + 1)


def contour_spans(schema: Schema, points: np.ndarray) -> list[np.ndarray]:
    """Return the spline of each of a schema's contours through (K, 2) points."""
    return [
        catmull_rom(points[schema.indices(contour.landmarks)], closed=contour.closed)
        for contour in schema.contours
    ]


def target_spans(
    schema: Schema, points: np.ndarray, outlines: np.ndarray | None
) -> list[np.ndarray]:
    """Return each of a schema's ``target_curves`` as (spans, N, 2), with NaN in unknown spans.

    ``points`` is (K, 2), with NaN for an unlabelled landmark, which makes exactly the spans that
    it controls unknown. ``outlines`` is the film's (C, N, 2) tracing.
    """
    if not schema.traced_targets:
        return contour_spans(schema, points)
    if outlines is None:
        raise ConfigError(
            f"{schema.name} has traced targets, but the sample has no outlines; use a training "
            "dataset of cjl_mm, with LoadFilm and RandomView or FitView"
        )
    return list(outlines[:, None])
