"""Augmentation of the skull's shape, which a few hundred patients sample only thinly."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS
from scipy.ndimage import map_coordinates

from cjl_mm.imaging import rms_radius, size_of, transform_points

_INVERSION_STEPS = 6


@TRANSFORMS.register_module()
class RandomWarp(BaseTransform):
    """Bend the film smoothly, and its labels with it. It goes right after ``LoadFilm``.

    Modified keys:
        ``film``, ``keypoints`` and ``outlines``.

    Args:
        shift: The SD of a control point's move along each axis, in RMS radii.
        spacing: The distance between control points, in RMS radii.
        prob: How often a film is bent.
    """

    def __init__(self, shift: float = 0.05, spacing: float = 0.7, prob: float = 0.8) -> None:
        self.shift = shift
        self.spacing = spacing
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        labelled = results["keypoints"][results["keypoints_visible"] > 0]
        if len(labelled) < 2 or np.random.rand() >= self.prob:
            return results
        film, to_film = results["film"], results["film_matrix"]
        width, height = size = size_of(film)
        radius = rms_radius(transform_points(to_film, labelled))
        columns, rows = np.ceil(np.divide(size, self.spacing * radius)).astype(int)
        moves = np.random.normal(0, self.shift * radius, (2, rows, columns)).astype(np.float32)
        right, down = (cv2.resize(move, size, interpolation=cv2.INTER_CUBIC) for move in moves)

        for key in {"keypoints", "outlines"} & results.keys():
            moved = _follow(transform_points(to_film, results[key]), right, down)
            results[key] = transform_points(np.linalg.inv(to_film), moved).astype(np.float32)
        right += np.arange(width, dtype=np.float32)
        down += np.arange(height, dtype=np.float32)[:, None]
        results["film"] = cv2.remap(
            film, right, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return results


def _follow(points: np.ndarray, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Return where (..., 2) points end up, if each pixel shows what lay this far from it."""
    moved = points
    for _ in range(_INVERSION_STEPS):
        at = np.nan_to_num(np.moveaxis(moved, -1, 0)[::-1])
        moves = [map_coordinates(field, at, order=1, mode="nearest") for field in (right, down)]
        moved = points - np.stack(moves, axis=-1)
    return moved
