"""Augmentation that hides anatomy, so that a model learns to tell when a landmark is hidden."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import rms_radius, size_of, transform_points

_LEAST_SHARE_SEEN = 0.4
# Left, top, right and bottom: a collimator cuts off the face and the chin more often.
_ODDS_OF_SIDES = (0.2, 0.22, 0.28, 0.3)
_DEEPEST_CUT = 0.4  # of the landmarks' extent
_CONTRAST_REACH = 0.05  # RMS radii, about 2 mm


@TRANSFORMS.register_module()
class RandomDamage(BaseTransform):
    """Cut off, cover or burn out parts of the film, and note which landmarks stay visible.

    It goes between ``LoadFilm`` and ``RandomView``. Hidden landmarks keep their labels, so that a
    model also learns to estimate them.

    Modified keys:
        ``film``, and after a cut ``ori_shape``, ``keypoints`` and ``outlines``.

    Added keys:
        ``keypoints_seen``, a (1, K) mask that is False for an unlabelled landmark too.

    Args:
        cut_prob: How often a side is cut off.
        cover_prob: How often a bar, a collar or a blot lies over the film.
        burn_prob: How often the darkest greys, and with them the skin, turn plain black.
    """

    def __init__(
        self, cut_prob: float = 0.25, cover_prob: float = 0.25, burn_prob: float = 0.08
    ) -> None:
        self.cut_prob = cut_prob
        self.cover_prob = cover_prob
        self.burn_prob = burn_prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        labelled = results["keypoints_visible"][0] > 0
        results["keypoints_seen"] = labelled[None].copy()
        if labelled.sum() < 2:
            return results
        points = transform_points(results["film_matrix"], results["keypoints"][0, labelled])
        film, seen = results["film"], np.ones(len(points), bool)
        for damage, probability in ((_burn, self.burn_prob), (_cover, self.cover_prob)):
            if np.random.rand() < probability:
                film, hidden = damage(film, points)
                seen &= ~hidden
        start, end = np.zeros(2, int), np.array(size_of(film))
        if np.random.rand() < self.cut_prob:
            start, end = _random_frame(points, end)
        seen &= ((points >= start - 0.5) & (points <= end - 0.5)).all(axis=1)
        if seen.mean() >= _LEAST_SHARE_SEEN:
            results["film"] = film
            results["keypoints_seen"][0, labelled] = seen
            _crop(results, start, end)
        return results


def seen_mask(results: dict[str, Any]) -> np.ndarray:
    """Return the (1, K) mask of a sample's landmarks that are labelled and not damaged."""
    return results.get("keypoints_seen", results["keypoints_visible"] > 0)


def _random_frame(points: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the corners of a frame with one or two sides close to the landmarks or among them."""
    low, high = points.min(axis=0), points.max(axis=0)
    depths = np.random.uniform(-0.06, _DEEPEST_CUT, 4) * np.tile(high - low, 2)
    cuts = np.r_[low + depths[:2], high - depths[2:]].clip(0, np.tile(size, 2))
    sides = np.random.choice(4, 1 + (np.random.rand() < 0.3), p=_ODDS_OF_SIDES)
    frame = np.r_[0, 0, size]
    frame[sides] = cuts[sides]
    return frame[:2], np.maximum(frame[2:], frame[:2] + 1)


def _crop(results: dict[str, Any], start: np.ndarray, end: np.ndarray) -> None:
    if tuple(end - start) == size_of(results["film"]):
        return
    zoom = np.diag(results["film_matrix"])[:2]
    results["film"] = results["film"][start[1] : end[1], start[0] : end[0]]
    results["ori_shape"] = tuple(((end - start) / zoom).round().astype(int)[::-1].tolist())
    # The film and its labels lose the same corner, so `film_matrix` still joins them.
    for key in {"keypoints", "outlines"} & results.keys():
        results[key] = (results[key] - start / zoom).astype(np.float32)


def _cover(film: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay a shape over the film: white as lead is, black as a censor's bar, or any grey."""
    radius = rms_radius(points)
    opacity = _random_shape(film.shape, points, radius)
    if np.random.rand() < 0.6:  # an object in the beam, or an overexposed spot, has a soft edge
        width = int(np.random.uniform(0.02, 0.25) * radius) | 1
        opacity = cv2.blur(opacity, (width, width))
    grey = np.random.choice([film.min(), np.random.uniform(190, 255), np.random.uniform(0, 255)])
    grain = np.random.choice([0, np.random.uniform(0, 5)])
    cover = grey + grain * np.random.default_rng(np.random.randint(2**31)).normal(size=film.shape)
    covered = (film + opacity * (cover - film)).clip(0, 255).astype(np.uint8)
    return covered, _at(opacity, points) > 0.75


def _random_shape(shape: tuple[int, ...], points: np.ndarray, radius: float) -> np.ndarray:
    centre = points[np.random.randint(len(points))] + np.random.normal(0, 0.2 * radius, 2)
    kind = np.random.choice(["bar", "collar", "blot"], p=(0.35, 0.25, 0.4))
    if kind == "bar":
        sides, degrees = np.random.uniform((0.7, 0.15), (3.5, 0.8)), np.random.normal(0, 3)
    elif kind == "collar":
        sides, degrees = np.random.uniform((1.5, 1.2), (5, 2.5)), np.random.normal(8, 14)
        top = points[:, 1].max() - np.random.uniform(-0.1, 0.8) * radius
        centre = np.array([centre[0] - 0.3 * radius, top + sides[1] * radius / 2])
    else:
        sides, degrees = np.random.uniform(0.25, 1.4, 2), np.random.uniform(0, 180)
    box = (tuple(centre.tolist()), tuple((sides * radius).tolist()), degrees)
    opacity = np.zeros(shape, np.float32)
    if kind == "bar" or np.random.rand() < 0.5:
        cv2.fillConvexPoly(opacity, cv2.boxPoints(box).round().astype(np.int32), (1,))
    else:
        cv2.ellipse(opacity, box, (1,), cv2.FILLED)
    return opacity


def _burn(film: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Overexpose the film. A point is lost if nothing near it stays brighter than black."""
    side = 2 * int(_CONTRAST_REACH * rms_radius(points)) + 3
    brightest = _at(cv2.dilate(cv2.blur(film, (3, 3)), np.ones((side, side), np.uint8)), points)
    level = min(np.quantile(brightest, np.random.uniform(0, 0.3)) + np.random.uniform(-5, 10), 200)
    curve = np.interp(np.arange(256), (level, 255), (0, 255)).astype(np.uint8)
    return curve[film], brightest <= level + 6


def _at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    columns, rows = points.round().astype(int).clip(0, np.subtract(size_of(image), 1)).T
    return image[rows, columns]
