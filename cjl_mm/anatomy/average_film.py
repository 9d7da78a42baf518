"""Judge a detection's plausibility by comparing the film, aligned by it, with the average film.

A network places landmarks on anything. Only on a film of the right kind, the right way up,
does the image around them match the average.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from cjl_mm.imaging import (
    centre_of,
    fit_similarity,
    morph,
    rms_radius,
    standardise,
    transform_points,
    warp,
)

TEMPLATE_SIZE = (64, 64)
_RADIUS = 18  # of the mean shape on the template, in pixels
_REACH = 7  # around each landmark, likewise
_SHARE_OF_TYPICAL = 0.5  # of the validation films' median correlation
# A share of the threshold, about midway to the best match of other images and misoriented films.
_FOREIGN_BELOW = 0.8


class Verdict(Enum):
    """How plausible it is that an image shows the anatomy that a model knows."""

    USUAL = auto()
    UNUSUAL = auto()  # it is analysed, but all its landmarks are flagged
    FOREIGN = auto()  # it shows something else, and is refused


@dataclass(frozen=True)
class AverageFilm:
    """An average film, against which the plausibility of a detection is judged.

    Args:
        shape: The (K, 2) mean landmarks, in the template's pixels.
        template: The average detail around them, in 8 bits.
        threshold: The lowest correlation at which a film counts as ordinary.
    """

    shape: np.ndarray
    template: np.ndarray
    threshold: float

    def of(self, image: np.ndarray, points: np.ndarray, seen: np.ndarray | None = None) -> float:
        """Return an image's correlation: about 0 if it is unrelated, negative if inverted.

        Only the surroundings of the landmarks in the mask ``seen`` count. The fewer they are, the
        better they must match, because a small part of any picture may match by chance.
        """
        shown = slice(None) if seen is None else seen
        return _correlation(_aligned_detail(image, points[shown], self.shape[shown]), self.template)

    def completed(self, points: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Return (K, 2) points, with those that are not ``seen`` where the mean shape has them."""
        guesses = transform_points(fit_similarity(self.shape[seen], points[seen]), self.shape)
        return np.where(seen[:, None], points, guesses)

    def judge(self, likeness: float) -> Verdict:
        """Turn the correlation that ``of`` returns into a verdict."""
        if likeness >= self.threshold:
            return Verdict.USUAL
        return Verdict.UNUSUAL if likeness >= _FOREIGN_BELOW * self.threshold else Verdict.FOREIGN

    @classmethod
    def fit(cls, images: Sequence[np.ndarray], shapes: Sequence[np.ndarray]) -> "AverageFilm":
        """Average upright films, aligned by the (K, 2) landmarks that the model finds on them."""
        shape = _mean_shape(shapes)
        details = np.array(
            [_aligned_detail(*film, shape) for film in zip(images, shapes, strict=True)]
        )
        total = details.sum(axis=0)
        typical = np.median([_correlation(detail, total - detail) for detail in details])
        template = np.round(128 + 24 * standardise(total)).clip(0, 255).astype(np.uint8)
        return cls(shape.round(2), template, round(_SHARE_OF_TYPICAL * float(typical), 3))


def resemblance(films: Sequence[np.ndarray], shapes: Sequence[np.ndarray]) -> float:
    """Return the correlation of two upright films around the same (K, 2) landmarks on each."""
    shape = _mean_shape(shapes)
    first, second = (_aligned_detail(*film, shape) for film in zip(films, shapes, strict=True))
    return _correlation(first, second)


def _mean_shape(shapes: Sequence[np.ndarray]) -> np.ndarray:
    unit_shapes = [(shape - shape.mean(axis=0)) / rms_radius(shape) for shape in shapes]
    return np.mean(unit_shapes, axis=0) * _RADIUS + centre_of(TEMPLATE_SIZE)


def _aligned_detail(image: np.ndarray, points: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Return the fine detail near the landmarks, bent onto the mean shape, and 0 elsewhere."""
    matrix = fit_similarity(points, shape)
    crop = standardise(warp(image, matrix, TEMPLATE_SIZE))
    crop = morph(crop, transform_points(matrix, points), shape, TEMPLATE_SIZE, float(crop.min()))
    detail = crop - cv2.GaussianBlur(crop, (0, 0), 1.5)
    # At an even contrast a bright border or a ruler counts no more than faint anatomy.
    detail /= cv2.GaussianBlur(np.abs(detail), (0, 0), 3) + 0.03
    rows, columns = np.indices(TEMPLATE_SIZE, sparse=True)
    x, y = shape.T[..., None, None]
    return detail * ((columns - x) ** 2 + (rows - y) ** 2 < _REACH**2).any(axis=0)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.mean(standardise(first) * standardise(second)))
