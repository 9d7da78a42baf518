"""Find a skull that is small or tilted in its picture, as in a screenshot or on a printed page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import AverageFilm, Verdict
from cjl_mm.imaging import (
    Estimate,
    Size,
    centre_of,
    fit_similarity,
    rms_radius,
    transform_points,
    view_matrix,
)

# How the landmarks lie in the view of a typical film, in shares of its width and height.
_TYPICAL_CENTROID, _TYPICAL_RADIUS = (0.63, 0.6), 0.18
# Whole films stay within these, and training shows a model little beyond them.
_LEAST_RADIUS, _MOST_DEGREES = 0.115, 17
_TILTS = (-25, 25)
_WINDOW_HEIGHT = 0.7  # of the picture's; it suits a film of a third of that or more
_MOST_WINDOWS_IN_A_ROW = 12
_LEADS, _STEPS = 2, 3  # how many of the best views are followed up, and in how many steps
_ROOM_FOR_A_SKULL = 3.5  # RMS radii; the back of a head leaves less beside its landmarks
_STRAY_BEYOND = 3.5  # median distances from the landmarks' middle


class Look(NamedTuple):
    """What the first stage finds in one view of a picture."""

    matrix: np.ndarray  # from the picture to the view
    estimate: Estimate  # in the picture's pixels
    correlation: float
    verdict: Verdict
    seen: np.ndarray  # (K,) booleans

    @property
    def degrees(self) -> float:
        """How far the view is turned."""
        return _degrees(self.matrix)


@dataclass(frozen=True)
class SkullSearch:
    """Search a picture for a view in which the skull appears as it does on an ordinary film.

    Args:
        look: Runs the first stage on the view that a transform gives.
        size: The view's (width, height).
    """

    look: Callable[[np.ndarray], Look]
    size: Size
    average: AverageFilm

    def closer(self, first: Look) -> Look:
        """Return a better look at a skull that is seen already, if it is small or tilted.

        A skull with unseen landmarks gets one too, which leaves room for them in the view.
        """
        points = transform_points(first.matrix, first.estimate.points)
        tilt = abs(_degrees(fit_similarity(points, self.average.shape)))
        is_large = rms_radius(points) >= _LEAST_RADIUS * self.size[1]
        if is_large and tilt <= _MOST_DEGREES and first.seen.all():
            return first
        closer = self._follow(first)
        return closer if closer.verdict is Verdict.USUAL else first

    def anywhere(self, whole: Look, picture_size: Size) -> Look | None:
        """Search tilted views and parts of a picture, whose whole view has shown no skull."""
        tilts = (view_matrix(centre_of(self.size), 1, self.size, degrees) for degrees in _TILTS)
        whole_looks = chain([whole], (self.look(tilt @ whole.matrix) for tilt in tilts))
        # Both are lazy, so the windows cost nothing if the whole picture leads to the skull.
        for looks in (whole_looks, map(self.look, self._windows(picture_size))):
            for lead in sorted(looks, key=lambda look: -look.correlation)[:_LEADS]:
                if (found := self._follow(lead)).verdict is Verdict.USUAL:
                    return self.closer(found)  # the last step may have had only a glimpse
        return None

    def has_neighbour(self, look: Look, picture_size: Size) -> bool:
        """Tell whether a second skull lies to the left or right of the one that is seen."""
        points = _without_strays(look.estimate.points)  # some may lie on the neighbour
        radius, (x, y) = rms_radius(points), points.mean(axis=0)
        zoom = _TYPICAL_RADIUS * self.size[1] / radius
        for left, right in ((0, points[:, 0].min()), (points[:, 0].max(), picture_size[0])):
            if right - left > _ROOM_FOR_A_SKULL * radius:
                beside = view_matrix(np.array([(left + right) / 2, y]), zoom, self.size)
                other = self._follow(self.look(beside))
                is_apart = abs(other.estimate.points[:, 0].mean() - x) > 2 * radius
                if is_apart and other.verdict is Verdict.USUAL:
                    return True
        return False

    def _follow(self, look: Look) -> Look:
        """Centre the view on what each look finds, for as long as that may be a skull."""
        for step in range(_STEPS):
            points = look.estimate.points
            if look.verdict is not Verdict.FOREIGN:
                points = self.average.completed(points, look.seen)
            zoom = _TYPICAL_RADIUS * self.size[1] / rms_radius(points)
            degrees = _degrees(fit_similarity(points, self.average.shape))
            matrix = view_matrix(points.mean(axis=0), zoom, self.size, degrees)
            matrix[:2, 2] += np.multiply(_TYPICAL_CENTROID, self.size) - centre_of(self.size)
            before, look = look, self.look(matrix)
            if step and (before.verdict is Verdict.USUAL or look.correlation < before.correlation):
                break
        return look

    def _windows(self, picture_size: Size) -> Iterator[np.ndarray]:
        """Yield the transforms to views of parts of the picture, which overlap by half."""
        zoom = self.size[1] / (_WINDOW_HEIGHT * picture_size[1])
        centres = []
        for length, window in zip(picture_size, np.divide(self.size, zoom), strict=True):
            spare = max(length - window, 0)
            count = min(int(np.ceil(2 * spare / window)) + 1, _MOST_WINDOWS_IN_A_ROW)
            centres.append(length / 2 + np.linspace(-spare / 2, spare / 2, count))
        return (view_matrix(centre, zoom, self.size) for centre in product(*centres))


def _without_strays(points: np.ndarray) -> np.ndarray:
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return points[distances <= _STRAY_BEYOND * np.median(distances)]


def _degrees(matrix: np.ndarray) -> float:
    return float(np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0])))
