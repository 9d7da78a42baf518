"""Run a model's networks on a film, whichever way it lies."""

from typing import NamedTuple

import cv2
import numpy as np

from cjl_mm.anatomy import geometry
from cjl_mm.anatomy.orientation import ORIENTATIONS, UPRIGHT, Orientation
from cjl_mm.anatomy.refinement import Estimate, refine
from cjl_mm.inference.runtime import Runtime
from cjl_mm.io.films import Film
from cjl_mm.io.model_folder import Manifest


class Location(NamedTuple):
    estimate: Estimate  # in the pixels of the film as it was given
    orientation: Orientation
    recognised: bool


class Locator:
    def __init__(self, manifest: Manifest, runtime: Runtime) -> None:
        self.manifest = manifest
        self.runtime = runtime

    def __call__(self, film: Film) -> Location:
        square, to_square = _with_square_pixels(film)
        # The upright way comes first, so an ordinary film pays for one pass.
        for orientation in ORIENTATIONS:
            pixels = orientation.apply(square)
            estimate, recognised = self._first_stage(pixels)
            if recognised:
                break
        else:
            orientation, pixels = UPRIGHT, square
            estimate, _ = self._first_stage(pixels)
        matrix = orientation.matrix(geometry.size_of(square)) @ to_square
        if self.manifest.refinement:
            estimate = refine(
                pixels, estimate.points, self.runtime.refiner, self.manifest.refinement
            )
        return Location(estimate.transformed(np.linalg.inv(matrix)), orientation, recognised)

    def _first_stage(self, pixels: np.ndarray) -> tuple[Estimate, bool]:
        """The estimate, and whether the image around it looks like an upright film."""
        size, likeness = self.manifest.input_size, self.manifest.likeness
        matrix = geometry.frame_matrix(pixels, size)
        view = geometry.standardise(geometry.warp(pixels, matrix, size))
        seen = self.runtime.first_stage(view[None, None].repeat(self.manifest.channels, axis=1))
        recognised = likeness is None or likeness.of(view, seen.points) >= likeness.threshold
        return seen.transformed(np.linalg.inv(matrix)), recognised


def _with_square_pixels(film: Film) -> tuple[np.ndarray, np.ndarray]:
    before, spacing = geometry.size_of(film.pixels), np.array(film.spacing_mm or (1, 1))
    width, height = np.round(before * (spacing / spacing.min()).clip(1, 4)).astype(int).tolist()
    after = width, height
    pixels = film.pixels if after == before else cv2.resize(film.pixels, after)
    return pixels, geometry.view_matrix(geometry.centre_of(before), np.divide(after, before), after)
