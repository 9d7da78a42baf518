"""The steps that set the geometry of a view, which is our word for the network input."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS
from scipy.ndimage import map_coordinates

from cjl_mm.datasets.transforms.damage import seen_mask
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import (
    Orientation,
    Size,
    centre_of,
    fit_matrix,
    frame_matrix,
    rms_radius,
    size_of,
    transform_points,
    view_matrix,
    warp,
)

# The key under which MMPose's inference APIs pass on the size at which a checkpoint learned.
TRAINED_SIZE = "trained_input_size"

_MARGIN = 0.03  # of the view, kept clear around the landmarks

_INVERSION_STEPS = 6


@TRANSFORMS.register_module()
class FitView(BaseTransform):
    """Crop any plain border off the film, and resize and pad it to the network input's size.

    Required keys:
        ``film`` and ``film_matrix``, from ``LoadFilm``.

    Added keys:
        ``img`` (grey floats from 0 to 255), ``img_shape``, ``input_size``, ``input_center``,
        ``input_scale``, ``transformed_outlines`` (None without ``outlines``), and
        ``transformed_keypoints`` if there are ``keypoints``.

    Args:
        input_size: The (width, height) of the network input.
        zoom: For test-time augmentation: enlarges the film about the input's centre.
        shift: Then moves it down and to the right, by this fraction of the input's sides.
    """

    def __init__(self, input_size: Size, zoom: float = 1, shift: float = 0) -> None:
        self.input_size = input_size[0], input_size[1]
        self._variation = np.diag([zoom, zoom, 1.0])
        self._variation[:2, 2] = np.multiply(input_size, (1 - zoom) / 2 + shift)

    def choose_matrix(self, results: dict[str, Any]) -> np.ndarray:
        """Return the transform from the keypoints' pixels to the view."""
        whole_film = frame_matrix(results["film"], self.input_size) @ results["film_matrix"]
        return self._variation @ whole_film

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if (trained_size := tuple(results.get(TRAINED_SIZE, self.input_size))) != self.input_size:
            raise ConfigError(
                f"the checkpoint learned at {trained_size} px, but the config makes inputs of "
                f"{self.input_size}; use the config that training wrote to its work folder"
            )
        matrix = self.choose_matrix(results)
        from_film = matrix @ np.linalg.inv(results["film_matrix"])
        # MMPose maps predictions back by k / input_size * input_scale + input_center -
        # input_scale / 2. These values make that the inverse of an upright view's matrix.
        to_film = np.linalg.inv(matrix)
        scale = np.diag(to_film)[:2] * self.input_size
        results.update(
            img=warp(results["film"], from_film, self.input_size),
            img_shape=self.input_size[::-1],
            input_size=self.input_size,
            input_scale=scale,
            input_center=to_film[:2, 2] + scale / 2,
        )
        if "keypoints" in results:
            moved = transform_points(matrix, results["keypoints"])
            results["transformed_keypoints"] = moved.astype(np.float32)
        traced = results.get("outlines")
        results["transformed_outlines"] = (
            None if traced is None else transform_points(matrix, traced)
        )
        return results


@TRANSFORMS.register_module()
class RandomView(FitView):
    """Make a randomly zoomed, rotated, shifted and cropped input with all visible landmarks.

    Required keys:
        ``film``, ``film_matrix``, ``ori_shape``, ``keypoints`` and ``keypoints_visible``.

    Optional keys:
        ``keypoints_seen``. A hidden landmark that leaves the input is put on its edge.

    Added keys:
        Those of ``FitView``.

    Args:
        input_size: The (width, height) of the network input.
        zoom: The range of zoom, relative to the whole film.
        stretch: The SD of the log ratio of the two axes' zooms, which varies the face's shape.
        degrees: The SD of the rotation.
        shift: The largest shift, as a fraction of the input's sides.
        crop_prob: How often margins are painted over, as by a collimator or a border.
        flip_prob: How often the film is mirrored. The schema's ``pairs`` then swap, and with them
            the contours. A landmark that is in no pair has no label in a mirrored film.
    """

    def __init__(
        self,
        input_size: Size,
        zoom: tuple[float, float] = (0.75, 1.4),
        stretch: float = 0.05,
        degrees: float = 6,
        shift: float = 0.15,
        crop_prob: float = 0.3,
        flip_prob: float = 0,
    ) -> None:
        super().__init__(input_size)
        self.zoom = zoom
        self.stretch = stretch
        self.degrees = degrees
        self.shift = shift
        self.crop_prob = crop_prob
        self.flip_prob = flip_prob

    def choose_matrix(self, results: dict[str, Any]) -> np.ndarray:
        size = np.array(self.input_size)
        zoom = np.exp(
            np.random.uniform(*np.log(self.zoom))
            + np.random.normal(0, self.stretch) * np.array([0.5, -0.5])
        )
        turn = view_matrix(
            centre_of(size), zoom, self.input_size, np.random.normal(0, self.degrees)
        )
        matrix = turn @ fit_matrix(results["ori_shape"][::-1], self.input_size)
        shift = np.random.uniform(-self.shift, self.shift, 2) * size
        labelled = results["keypoints"][seen_mask(results)]
        if len(labelled):
            points = transform_points(matrix, labelled)
            lowest = _MARGIN * size - points.min(axis=0)
            shift = shift.clip(lowest, (1 - _MARGIN) * size - points.max(axis=0))
        matrix[:2, 2] += shift
        return matrix

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if self.flip_prob and np.random.rand() < self.flip_prob:
            _mirror(results)
        results = super().transform(results)
        in_view, seen = results["transformed_keypoints"], seen_mask(results)
        if "keypoints_seen" in results:
            in_view[~seen] = in_view[~seen].clip(0, np.subtract(self.input_size, 1))
        points = in_view[seen]
        if len(points) and np.random.rand() < self.crop_prob:
            self._paint_margins(results["img"], points)
        return results

    def _paint_margins(self, view: np.ndarray, points: np.ndarray) -> None:
        size = np.array(self.input_size)
        before = (points.min(axis=0) - _MARGIN * size).clip(0) * np.random.rand(2)
        after = ((1 - _MARGIN) * size - points.max(axis=0)).clip(0) * np.random.rand(2)
        (left, top), (right, bottom) = before.astype(int), size - after.astype(int)
        grey = view.min() if np.random.rand() < 0.7 else np.random.uniform(view.min(), 255)
        view[:top] = view[bottom:] = view[:, :left] = view[:, right:] = grey


def _mirror(results: dict[str, Any]) -> None:
    """Mirror the film itself with its labels, so that later steps need not know of it."""
    partners = results["schema"].mirror_indices
    order = [own if partner is None else partner for own, partner in enumerate(partners)]
    mirror = Orientation(mirror=True)
    of_labels, of_film = map(mirror.matrix, (results["ori_shape"][::-1], size_of(results["film"])))
    results["film"] = np.ascontiguousarray(mirror.apply(results["film"]))
    results["film_matrix"] = of_film @ results["film_matrix"] @ of_labels
    points = transform_points(of_labels, results["keypoints"][:, order])
    results["keypoints"] = points.astype(np.float32)
    for key in {"keypoints_visible", "keypoints_seen"} & results.keys():
        results[key] = results[key][:, order] * np.array([it is not None for it in partners])
    if "outlines" in results:
        results["outlines"] = transform_points(of_labels, results["outlines"])


@TRANSFORMS.register_module()
class RandomWarp(BaseTransform):
    """Bend the film smoothly, and its labels with it. It goes right after ``LoadFilm``.

    Modified keys:
        ``film``, ``keypoints`` and ``outlines``.

    Args:
        shift: The SD of a control point's move along each axis. The unit is the landmarks' root
            mean square distance from their centre.
        spacing: The distance between control points, in the same unit.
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
