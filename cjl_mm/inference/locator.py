"""Run a model's networks on a film, whichever way it lies."""

from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import Verdict
from cjl_mm.imaging import (
    ORIENTATIONS,
    Estimate,
    Orientation,
    frame_matrix,
    refine,
    size_of,
    standardise,
    warp,
    with_square_pixels,
)
from cjl_mm.inference.runtime import Runtime
from cjl_mm.io import Film, Manifest


class Location(NamedTuple):
    """A film's landmarks, the way that the film lies, and how plausible the detection is."""

    estimate: Estimate
    orientation: Orientation
    verdict: Verdict


class _Look(NamedTuple):
    """What the first stage finds on a film in one orientation."""

    correlation: float
    location: Location


class Locator:
    """Run a model folder's networks on a film, whichever way it lies."""

    def __init__(self, manifest: Manifest, runtime: Runtime) -> None:
        self.manifest = manifest
        self.runtime = runtime

    def __call__(self, film: Film) -> Location:
        """Locate the landmarks, in the pixels of the film as it is given."""
        square, to_square = with_square_pixels(film.pixels, film.spacing_mm)
        estimate, orientation, verdict = self._find_upright(square)
        if settings := self.manifest.refinement:
            upright = orientation.apply(square)
            estimate = refine(upright, estimate.points, self.runtime.refiner, settings)
        matrix = orientation.matrix(size_of(square)) @ to_square
        return Location(estimate.transformed(np.linalg.inv(matrix)), orientation, verdict)

    def view_of(self, film: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first stage's (H, W) input for an upright film, and the transform to it."""
        matrix = frame_matrix(film, self.manifest.input_size)
        return standardise(warp(film, matrix, self.manifest.input_size)), matrix

    def _find_upright(self, film: np.ndarray) -> Location:
        """Choose the orientation that best matches the average film. A foreign image stays."""
        looks = []
        # The upright way comes first, so an ordinary film pays for one pass.
        for orientation in ORIENTATIONS:
            looks.append(self._look(film, orientation))
            if looks[-1].location.verdict is Verdict.USUAL:
                break
        best = max(looks, key=lambda look: look.correlation).location
        return looks[0].location if best.verdict is Verdict.FOREIGN else best

    def _look(self, film: np.ndarray, orientation: Orientation) -> _Look:
        known = self.manifest.likeness
        view, matrix = self.view_of(orientation.apply(film))
        seen = self.runtime.first_stage(view[None, None].repeat(self.manifest.channels, axis=1))
        correlation = known.of(view, seen.points) if known else 1
        verdict = known.judge(correlation) if known else Verdict.USUAL
        estimate = seen.transformed(np.linalg.inv(matrix))
        return _Look(correlation, Location(estimate, orientation, verdict))
