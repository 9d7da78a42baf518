"""Cut the second stage's patches, and join its estimates with the first stage's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cjl_mm.imaging.affine import (
    Size,
    rms_radius,
    rotation,
    size_of,
    transform_points,
    view_matrix,
)
from cjl_mm.imaging.resampling import resample, shrink, standardise


class Estimate(NamedTuple):
    """The (K, 2) positions of landmarks, and their (K, 2, 2) covariances."""

    points: np.ndarray
    covariances: np.ndarray

    def transformed(self, matrix: np.ndarray) -> "Estimate":
        """Return the estimate in the pixels that a transform leads to."""
        linear = matrix[:2, :2]
        return Estimate(transform_points(matrix, self.points), linear @ self.covariances @ linear.T)


@dataclass(frozen=True)
class Refinement:
    """The second stage's settings. Lengths are relative, so the pixel spacing plays no part.

    Args:
        patch_size: A patch's side in pixels.
        patch_side: A patch's side on the film.
        passes: Each pass is centred on the estimate so far; their results are averaged.
        first_stage_sd: How far the first stage is trusted, when its estimate is joined with
            the refiner's by their uncertainties. None keeps the refiner's alone.
        context_side: The side of wider patches, at which the refiner looks once before its passes.
            They show more anatomy, and so centre the close patches better than a first stage does.
        unit: The unit of these lengths. ``landmarks`` is the landmarks' RMS radius. ``film`` is the
            geometric mean of the film's sides, for landmarks too few to have a steady radius.
    """

    patch_size: int = 64
    patch_side: float = 0.55
    passes: int = 1
    first_stage_sd: float | None = None
    context_side: float | None = None
    unit: str = "landmarks"

    def __post_init__(self) -> None:
        if self.unit not in ("landmarks", "film"):
            raise ValueError(f"the unit {self.unit!r} is neither landmarks nor film")

    @property
    def looks(self) -> int:
        """How often the refiner runs on a film."""
        return self.passes + bool(self.context_side)

    def unit_length(self, points: np.ndarray, film_size: Size) -> float:
        """Return the unit of the lengths in pixels, for these (K, 2) landmarks on their film."""
        return (film_size[0] * film_size[1]) ** 0.5 if self.unit == "film" else rms_radius(points)

    def zoom(self, unit_length: float) -> float:
        """Return the patch pixels to a film pixel."""
        return self.patch_size / (self.patch_side * unit_length)


class PatchCutter:
    """Cut square patches at about ``zoom`` from a film, which is area-filtered only once."""

    def __init__(self, film: np.ndarray, zoom: float, patch_size: int) -> None:
        small, to_small = shrink(film, zoom)
        self.pixels = small.astype(np.float32)
        self.darkest = float(small.min())
        self.to_film = np.linalg.inv(to_small)
        self.size = patch_size, patch_size

    def cut(self, matrices: Sequence[np.ndarray]) -> np.ndarray:
        """Return (N, P, P) patches, each given by its transform from the film."""
        patches = np.empty((len(matrices), *self.size), np.float32)
        for patch, matrix in zip(patches, matrices, strict=True):
            patch[:] = resample(self.pixels, matrix @ self.to_film, self.size, self.darkest)
        return patches


def refine(
    film: np.ndarray,
    first: np.ndarray,
    network: Callable[[np.ndarray], Estimate],
    settings: Refinement,
    degrees: float = 0,
) -> Estimate:
    """Improve a first stage's (K, 2) points, in the film's pixels.

    ``network`` takes (K, P, P) standardised patches, one a landmark, and answers in their pixels.
    The patches are turned by ``degrees``, to set a tilted skull upright.
    """
    unit_length = settings.unit_length(first, size_of(film))
    middle = (settings.patch_size - 1) / 2
    turn = rotation(degrees).astype(np.float32)

    def look_at(points: np.ndarray, side: float, passes: int) -> Estimate:
        zoom = replace(settings, patch_side=side).zoom(unit_length)
        cutter = PatchCutter(film, zoom, settings.patch_size)
        answers, spreads = [], []
        for _ in range(passes):
            patches = cutter.cut(list(view_matrix(points, zoom, cutter.size, degrees)))
            seen = network(standardise(patches))
            answers.append(points + (seen.points - middle) @ turn / zoom)
            spreads.append(turn.T @ seen.covariances @ turn / zoom**2)
            points = np.mean(answers, axis=0)
        return Estimate(points, np.mean(spreads, axis=0, dtype=float))

    centres = look_at(first, settings.context_side, 1).points if settings.context_side else first
    points, covariances = look_at(centres, settings.patch_side, settings.passes)

    disagreement = (first - points)[..., None]
    if settings.first_stage_sd is not None:
        prior = np.eye(2) * (settings.first_stage_sd * unit_length) ** 2
        points = points + (covariances @ np.linalg.solve(covariances + prior, disagreement))[..., 0]
    # Two estimates d apart have a variance of (d / 2)² about their mean.
    return Estimate(points, covariances + disagreement @ disagreement.swapaxes(1, 2) / 4)
