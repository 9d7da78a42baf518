"""Run a model's networks on a film, also on one that is mirrored, turned or inverted."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import Verdict
from cjl_mm.imaging import (
    ORIENTATIONS,
    UPRIGHT,
    Estimate,
    Orientation,
    Refinement,
    Size,
    centre_of,
    frame_matrix,
    halved_toward,
    refine,
    rms_radius,
    size_of,
    standardise,
    transform_points,
    warp,
    with_square_pixels,
)
from cjl_mm.inference.runtime import Runtime
from cjl_mm.inference.skull_search import Look, SkullSearch
from cjl_mm.io import Film, Manifest

_SEEN_ABOVE = 0.7  # the first stage's probability
# A landmark just beyond the film's edge is often found just inside it, and with confidence.
_EDGE_WIDTH = 0.06  # RMS radii, about 2.5 mm
_LEAST_SHARE_SEEN = 0.3  # with fewer landmarks in sight, the picture shows no skull


class Location(NamedTuple):
    """A film's landmarks, its orientation, and how plausible the detection is."""

    estimate: Estimate
    orientation: Orientation
    verdict: Verdict


class Detection(NamedTuple):
    """A location, a (K,) mask of the visible landmarks, and whether there is a second skull."""

    location: Location
    seen: np.ndarray
    has_neighbour: bool


class Locator:
    """Run a model folder's networks on a film, after finding its orientation and its skull."""

    def __init__(self, manifest: Manifest, runtime: Runtime) -> None:
        self.manifest = manifest
        self.runtime = runtime

    def __call__(self, film: Film) -> Location:
        """Locate the landmarks, in the pixels of the film as it is given."""
        return self.locate(film).location

    def locate(self, film: Film) -> Detection:
        """Locate the landmarks, and tell which are visible and whether there is a second skull."""
        square, to_square = with_square_pixels(film.pixels, film.pixel_shape)
        orientation, look = self._find_skull(square)
        estimate, upright = look.estimate, orientation.apply(square)
        search = self._search(upright) if look.verdict is not Verdict.FOREIGN else None
        has_neighbour = search is not None and search.has_neighbour(look, size_of(upright))
        if settings := self.manifest.refinement:
            estimate = self._joined(look, self._refine(upright, look, settings))
        matrix = orientation.matrix(size_of(square)) @ to_square
        estimate = estimate.transformed(np.linalg.inv(matrix))
        seen = look.seen & self._on_film(estimate.points, size_of(film.pixels))
        return Detection(Location(estimate, orientation, look.verdict), seen, has_neighbour)

    def view_of(self, film: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first stage's (H, W) input for an upright film, and the transform to it."""
        matrix = frame_matrix(film, self.manifest.input_size)
        return self._view(film, matrix), matrix

    def _on_film(self, points: np.ndarray, size: Size) -> np.ndarray:
        edge = _EDGE_WIDTH * rms_radius(points) if self.manifest.tells_seen else 0
        return (np.abs(points - centre_of(size)) <= np.divide(size, 2) - edge).all(axis=1)

    def _view(self, film: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        small, to_small = self._reduced(film, float(np.linalg.norm(matrix[:2, 0])))
        return standardise(warp(small, matrix @ np.linalg.inv(to_small), self.manifest.input_size))

    def _refine(self, film: np.ndarray, look: Look, settings: Refinement) -> Estimate:
        zoom = settings.zoom(settings.unit_length(look.estimate.points, size_of(film)))
        small, to_small = self._reduced(film, zoom)
        first = transform_points(to_small, look.estimate.points)
        refined = refine(small, first, self.runtime.refiner, settings, look.degrees)
        return refined.transformed(np.linalg.inv(to_small))

    def _joined(self, look: Look, refined: Estimate) -> Estimate:
        """Use the first stage's point for a hidden landmark, and lean toward it on a noisy film."""
        first, weight = look.estimate.points, 0.0
        if calibration := self.manifest.calibration:
            covariances = refined.covariances[look.seen] / rms_radius(first) ** 2
            weight = calibration.first_stage_weight(covariances)
        weights = np.where(look.seen, weight, 1)[:, None]
        return refined._replace(points=refined.points + weights * (first - refined.points))

    def _reduced(self, film: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
        return halved_toward(film, zoom) if self.manifest.halves_films else (film, np.eye(3))

    def _find_skull(self, film: np.ndarray) -> tuple[Orientation, Look]:
        """Choose the view that best matches the average film. An unrelated image is not turned."""
        looks = {}
        # The upright way comes first, so an ordinary film pays for one pass.
        for orientation in ORIENTATIONS:
            turned = orientation.apply(film)
            look = self._look(turned, frame_matrix(turned, self.manifest.input_size))
            looks[orientation] = look
            if look.verdict is Verdict.USUAL:
                search = self._search(turned)
                return orientation, search.closer(look) if search else look
        search = self._search(film)
        if search and (found := search.anywhere(looks[UPRIGHT], size_of(film))):
            return UPRIGHT, found
        best = max(looks, key=lambda orientation: looks[orientation].correlation)
        orientation = UPRIGHT if looks[best].verdict is Verdict.FOREIGN else best
        return orientation, looks[orientation]

    def _search(self, film: np.ndarray) -> SkullSearch | None:
        if (known := self.manifest.likeness) is None:
            return None
        return SkullSearch(partial(self._look, film), self.manifest.input_size, known)

    def _look(self, film: np.ndarray, matrix: np.ndarray) -> Look:
        view = self._view(film, matrix)
        inputs = view[None, None].repeat(self.manifest.channels, axis=1)
        if self.manifest.tells_seen:
            estimate, probabilities = self.runtime.first_stage_and_seen(inputs)
            seen = probabilities > _SEEN_ABOVE
        else:
            estimate = self.runtime.first_stage(inputs)
            seen = np.ones(len(estimate.points), bool)
        correlation, verdict = 1.0, Verdict.USUAL
        if known := self.manifest.likeness:
            enough = seen.mean() >= _LEAST_SHARE_SEEN
            correlation = known.of(view, estimate.points, seen) if enough else 0
            verdict = known.judge(correlation)
        return Look(matrix, estimate.transformed(np.linalg.inv(matrix)), correlation, verdict, seen)
