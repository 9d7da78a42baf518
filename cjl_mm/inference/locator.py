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
        pixels, matrix = _with_square_pixels(film)
        estimate, margin = self.first_stage(pixels)
        orientation = UPRIGHT
        # An ordinary film pays for one pass; only the others are tried every way.
        if margin < 0:
            orientation, margin = self._search(pixels)
        if orientation != UPRIGHT:
            matrix = orientation.matrix(geometry.size_of(pixels)) @ matrix
            pixels = orientation.apply(pixels)
            estimate, _ = self.first_stage(pixels)
        if self.manifest.refinement:
            estimate = refine(
                pixels, estimate.points, self.runtime.refiner, self.manifest.refinement
            )
        return Location(estimate.transformed(np.linalg.inv(matrix)), orientation, margin >= 0)

    def first_stage(self, pixels: np.ndarray) -> tuple[Estimate, float]:
        """The estimate, and by how much the film's likeness exceeds the threshold."""
        size, likeness = self.manifest.input_size, self.manifest.likeness
        matrix = geometry.frame_matrix(pixels, size)
        view = geometry.standardise(geometry.warp(pixels, matrix, size))
        seen = self.runtime.first_stage(view[None, None].repeat(self.manifest.channels, axis=1))
        margin = likeness.of(view, seen.points) - likeness.threshold if likeness else 0
        return seen.transformed(np.linalg.inv(matrix)), margin

    def _search(self, pixels: np.ndarray) -> tuple[Orientation, float]:
        margins = {each: self.first_stage(each.apply(pixels))[1] for each in ORIENTATIONS}
        best = max(margins, key=margins.__getitem__)
        return best if margins[best] >= 0 else UPRIGHT, margins[best]


def _with_square_pixels(film: Film) -> tuple[np.ndarray, np.ndarray]:
    before, spacing = geometry.size_of(film.pixels), np.array(film.spacing_mm or (1, 1))
    width, height = np.round(before * (spacing / spacing.min()).clip(1, 4)).astype(int).tolist()
    after = width, height
    pixels = film.pixels if after == before else cv2.resize(film.pixels, after)
    return pixels, geometry.view_matrix(geometry.centre_of(before), np.divide(after, before), after)
