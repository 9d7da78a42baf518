"""Geometric augmentation: devices differ greatly in the head's size and place in the frame."""

from typing import Any

import numpy as np
from mmpose.registry import TRANSFORMS

from cjl_mm.datasets.transforms._random_damage import seen_mask
from cjl_mm.datasets.transforms.fit_view import FitView
from cjl_mm.imaging import Size, centre_of, fit_matrix, transform_points, view_matrix

_MARGIN = 0.03  # of the view, kept clear around the landmarks


@TRANSFORMS.register_module()
class RandomView(FitView):
    """Show the film zoomed, turned, shifted and cropped at random, with all seen landmarks in view.

    Required keys:
        ``film``, ``film_matrix``, ``ori_shape``, ``keypoints`` and ``keypoints_visible``.

    Optional keys:
        ``keypoints_seen``. An unseen landmark that leaves the view is put on the view's edge.

    Added keys:
        Those of ``FitView``.

    Args:
        input_size: The view's (width, height).
        zoom: The range of zoom, relative to the whole film.
        stretch: The SD of the log ratio of the two axes' zooms, which varies the face's shape.
        degrees: The SD of the rotation.
        shift: The largest shift, as a share of the view.
        crop_prob: How often margins are painted over, as by a collimator or a border.
    """

    def __init__(
        self,
        input_size: Size,
        zoom: tuple[float, float] = (0.75, 1.4),
        stretch: float = 0.05,
        degrees: float = 6,
        shift: float = 0.15,
        crop_prob: float = 0.3,
    ) -> None:
        super().__init__(input_size)
        self.zoom = zoom
        self.stretch = stretch
        self.degrees = degrees
        self.shift = shift
        self.crop_prob = crop_prob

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
