"""The part of a film that pictures are drawn on."""

import cv2
import numpy as np

from cjl_mm.imaging import halved_toward, rms_radius, size_of, view_matrix

_LONGER_SIDE = 1100


def backdrop(film: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the film around (N, 2) points as RGB of a fixed size, and the transform to it."""
    film_size = np.array(size_of(film))
    points = points[np.isfinite(points).all(axis=1)]
    start, end = np.zeros(2), film_size
    if len(points):
        margin = max(0.6 * rms_radius(points), 0.05 * film_size.max())
        points = points.clip(0, film_size)
        start = (points.min(axis=0) - margin).clip(0)
        end = (points.max(axis=0) + margin).clip(None, film_size)
    zoom = _LONGER_SIDE / (end - start).max()
    width, height = np.ceil((end - start) * zoom - 1e-6).astype(int).tolist()
    matrix = view_matrix((start + end - 1) / 2, zoom, (width, height))
    # From half of the size up, bilinear sampling is smooth enough for the eye, and far faster.
    small, to_small = halved_toward(film, zoom / 1.5)
    grey = cv2.warpAffine(
        small,
        (matrix @ np.linalg.inv(to_small))[:2],
        (width, height),
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), matrix
