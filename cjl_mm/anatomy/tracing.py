"""Trace the outlines of bone and skin on a film whose landmarks are known.

A thin-plate spline carries each outline from the atlas to the film, and then it snaps to the edge
whose profile is most like the average one at that place. Lengths are in the atlas's pixels.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy.pinning import after_last_crossing, pinned
from cjl_mm.anatomy.schema import MIN_LANDMARKS_TO_TRACE, Schema
from cjl_mm.anatomy.snapping import PROFILE_SIZE, Bundle, profiles_across, snap
from cjl_mm.anatomy.splines import catmull_rom, spaced_by
from cjl_mm.exceptions import DataError
from cjl_mm.imaging import (
    ThinPlateSpline,
    distances_between,
    resample,
    rms_radius,
    shrink,
    size_of,
    transform_points,
)

STEP = 4  # between an outline's points: 1 mm on our atlas

_SMOOTHING = 50  # of the spline, which need not follow every label's noise
_FREEDOM, _FREEDOM_PER_DISTANCE = (
    6,
    0.25,
)  # an edge's SD at a landmark, and its growth with distance
_FIRST_REACH, _SECOND_REACH = 24, 5
_ON_AN_OUTLINE = 3  # a landmark this near to an outline on the atlas lies on it
_MARGIN = 50  # holds the longest profile
_FLATTEST, _LARGEST_ZOOM = 0.25, 10  # beyond these, the landmarks are a line or a spot


class _Layout(NamedTuple):
    """A film's crop at the atlas's scale, and the outlines as its landmarks alone place them."""

    image: np.ndarray
    to_film: np.ndarray
    points: np.ndarray  # (N, 2): all outlines, end to end
    freedoms: np.ndarray  # (N,)


@dataclass(frozen=True)
class Tracer:
    """Trace outlines from a film and its landmarks, as in ``tracer(film, schema, points)``.

    Args:
        landmarks: The (x, y) of each landmark on the atlas.
        curves: The (N, 2) points of each outline on the atlas.
        leeways: Each outline's ``leeway``.
        profiles: The (N, P) average profiles across each outline.
    """

    landmarks: Mapping[str, np.ndarray]
    curves: Mapping[str, np.ndarray]
    leeways: Mapping[str, float]
    profiles: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        for name, profiles in self.profiles.items():
            count = len(profiles)
            if (self.curves[name].shape, profiles.shape) != ((count, 2), (count, PROFILE_SIZE)):
                raise ValueError(f"the profiles do not fit the outline {name!r}")

    def __call__(
        self, film: np.ndarray, schema: Schema, points: np.ndarray, placed: Collection[str] = ()
    ) -> dict[str, np.ndarray]:
        """Return each outline's (N, 2) points on a film with square pixels, in any orientation.

        ``points`` is (K, 2), with NaN for unknown landmarks. If too few are known, or they form
        no shape, there are no outlines. An outline passes through each of its landmarks that a
        person has ``placed``, even where the film shows a stronger edge elsewhere.
        """
        if (layout := self._lay_out(film, schema, points)) is None:
            return {}
        curves = self._by_name(self._snap(layout))
        if fixed := {index for index in map(schema.find, placed) if index is not None}:
            on_crop = transform_points(np.linalg.inv(layout.to_film), points)
            curves = self._through(curves, schema, {index: on_crop[index] for index in fixed})
        else:
            curves = {name: spaced_by(curve, STEP) for name, curve in curves.items()}
        return {name: transform_points(layout.to_film, curve) for name, curve in curves.items()}

    @classmethod
    def fit(cls, schema: Schema, films: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Tracer":
        """Learn the profiles of a schema's outlines from (film, landmarks) pairs."""
        tracer = cls(
            {point.name: np.array([point.x, point.y]) for point in schema.atlas},
            {
                outline.name: spaced_by(catmull_rom(np.array(outline.points)).reshape(-1, 2), STEP)
                for outline in schema.outlines
            },
            {outline.name: outline.leeway for outline in schema.outlines},
            profiles={},
        )
        found = (tracer._lay_out(film, schema, points) for film, points in films)
        if not (layouts := [layout for layout in found if layout]):
            raise DataError(f"no film has the {MIN_LANDMARKS_TO_TRACE} labels that tracing needs")
        # The first average is blurred by the spline's errors. Snapping to it aligns the edges.
        tracer = tracer._averaging(layouts, [layout.points for layout in layouts])
        return tracer._averaging(layouts, [tracer._snap(layout) for layout in layouts])

    @cached_property
    def _bundle(self) -> Bundle:
        return Bundle([len(curve) for curve in self.curves.values()])

    def _by_name(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.curves, self._bundle.split(rows), strict=True))

    def _through(
        self, curves: Mapping[str, np.ndarray], schema: Schema, placed: Mapping[int, np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Bend the outlines through the landmarks that were placed, given by their indices."""
        stations, bent = {name: self._stations(name, schema) for name in curves}, {}
        for name, curve in curves.items():
            pins = {at: placed[index] for index, at in stations[name].items() if index in placed}
            first, *others = (
                spaced_by(part, STEP) for part in pinned(curve, pins, stations[name].values())
            )
            bent[name] = np.concatenate([first, *(part[1:] for part in others)])
        # An outline that starts on another, as the symphysis does at Me, must stay on its side.
        for branch, trunk in permutations(curves, 2):
            if any(
                at == 0 and stations[trunk].get(index) for index, at in stations[branch].items()
            ):
                bent[branch] = after_last_crossing(bent[branch], bent[trunk])
        return bent

    def _stations(self, outline: str, schema: Schema) -> dict[int, int]:
        """For the index of each landmark on an outline, return that of the outline's point."""
        listed = [it.landmarks for it in schema.outlines if it.name == outline]
        stated = {index for names in listed for index in schema.indices(names)}
        distances = distances_between(np.array([*self.landmarks.values()]), self.curves[outline])
        return {
            index: int(own.argmin())
            for index, own in zip(map(schema.find, self.landmarks), distances, strict=True)
            if index is not None and (index in stated or own.min() < _ON_AN_OUTLINE)
        }

    def _averaging(self, layouts: Sequence[_Layout], traced: Sequence[np.ndarray]) -> "Tracer":
        pairs = zip(layouts, traced, strict=True)
        total = np.sum([profiles_across(it.image, self._bundle, on) for it, on in pairs], axis=0)
        profiles = total / np.linalg.norm(total, axis=1, keepdims=True).clip(1e-6)
        return replace(self, profiles=self._by_name(profiles))

    def _snap(self, layout: _Layout) -> np.ndarray:
        image, bundle = layout.image, self._bundle
        expected = np.concatenate([self.profiles[name] for name in self.curves])
        leeways = np.array([self.leeways[name] for name in self.curves])[bundle.curves]
        near = snap(image, bundle, layout.points, expected, leeways * layout.freedoms, _FIRST_REACH)
        # The second pass has better normals, and starts near the edge everywhere.
        return snap(image, bundle, near, expected, leeways * _FREEDOM, _SECOND_REACH)

    def _lay_out(self, film: np.ndarray, schema: Schema, points: np.ndarray) -> _Layout | None:
        known = {
            index: place
            for name, place in self.landmarks.items()
            if (index := schema.find(name)) is not None and np.isfinite(points[index]).all()
        }
        if len(known) < MIN_LANDMARKS_TO_TRACE:
            return None
        on_atlas, on_film = np.array(list(known.values())), points[list(known)]
        linear = np.linalg.lstsq(on_atlas - on_atlas.mean(axis=0), on_film, rcond=None)[0]
        zoom = rms_radius(on_atlas) / rms_radius(on_film)
        area = np.linalg.det(linear * zoom)  # about 1, or -1 on a mirrored film
        if abs(area) < _FLATTEST or zoom > _LARGEST_ZOOM:
            return None
        outlines = np.concatenate(list(self.curves.values()))
        placed = ThinPlateSpline(on_atlas, on_film, smoothing=_SMOOTHING)(outlines)
        image, to_image = _crop(film, placed, zoom, area < 0)
        distances = distances_between(outlines, on_atlas).min(axis=1)
        freedoms = _FREEDOM + _FREEDOM_PER_DISTANCE * distances
        return _Layout(image, np.linalg.inv(to_image), transform_points(to_image, placed), freedoms)


def _crop(
    film: np.ndarray, points: np.ndarray, zoom: float, mirror: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the zoomed film around some points as floats, and the transform to it."""
    # OpenCV's area filter is several times faster by a whole factor, and fastest by two.
    factor = max(min(int(1 / zoom), *film.shape), 1)
    size = np.array(size_of(film))
    start = (points.min(axis=0) - _MARGIN / zoom).clip(0, size - factor).astype(int)
    end = (points.max(axis=0) + _MARGIN / zoom).clip(start + factor, size).astype(int)
    (left, top), (right, bottom) = start, end - (end - start) % factor
    small, to_small = shrink(film[top:bottom, left:right], 1 / factor)
    # Mirroring back keeps each profile's inside and outside as they are on the atlas.
    rest = zoom * factor
    width, height = np.ceil(np.multiply(size_of(small), rest)).astype(int).tolist()
    matrix = np.array(
        [[-rest if mirror else rest, 0, mirror * (width - 1)], [0, rest, 0], [0, 0, 1]]
    )
    image = resample(small, matrix, (width, height), fill=None)
    return image, matrix @ to_small @ np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
