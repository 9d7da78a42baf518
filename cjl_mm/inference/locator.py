"""Run a model's networks on a film, whichever way it lies."""

from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import geometry
from cjl_mm.anatomy.orientation import ORIENTATIONS, UPRIGHT, Orientation
from cjl_mm.anatomy.refinement import Estimate, refine
from cjl_mm.inference.runtime import Runtime
from cjl_mm.io.films import Film
from cjl_mm.io.model_folder import Manifest


class Location(NamedTuple):
    estimate: Estimate
    orientation: Orientation
    recognised: bool


class Locator:
    def __init__(self, manifest: Manifest, runtime: Runtime) -> None:
        self.manifest = manifest
        self.runtime = runtime

    def __call__(self, film: Film) -> Location:
        """The estimate is in the pixels of the film as it is given."""
        square, to_square = geometry.with_square_pixels(film.pixels, film.spacing_mm)
        pixels, (estimate, orientation, recognised) = self._find_upright(square)
        matrix = orientation.matrix(geometry.size_of(square)) @ to_square
        if self.manifest.refinement:
            estimate = refine(
                pixels, estimate.points, self.runtime.refiner, self.manifest.refinement
            )
        return Location(estimate.transformed(np.linalg.inv(matrix)), orientation, recognised)

    def _find_upright(self, film: np.ndarray) -> tuple[np.ndarray, Location]:
        """The first orientation that is recognised, or else the film as it is."""
        # The upright way comes first, so an ordinary film pays for one pass.
        as_it_is, recognised = self._first_stage(film)
        if not recognised:
            for orientation in ORIENTATIONS[1:]:
                pixels = orientation.apply(film)
                estimate, is_upright = self._first_stage(pixels)
                if is_upright:
                    return pixels, Location(estimate, orientation, recognised=True)
        return film, Location(as_it_is, UPRIGHT, recognised)

    def _first_stage(self, pixels: np.ndarray) -> tuple[Estimate, bool]:
        """The estimate, and whether the image around it looks like an upright film."""
        size, likeness = self.manifest.input_size, self.manifest.likeness
        matrix = geometry.frame_matrix(pixels, size)
        view = geometry.standardise(geometry.warp(pixels, matrix, size))
        seen = self.runtime.first_stage(view[None, None].repeat(self.manifest.channels, axis=1))
        recognised = likeness is None or likeness.of(view, seen.points) >= likeness.threshold
        return seen.transformed(np.linalg.inv(matrix)), recognised
