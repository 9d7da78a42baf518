"""The view that a model gets at test time."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import Size, frame_matrix, transform_points, warp


@TRANSFORMS.register_module()
class FitView(BaseTransform):
    """Put the film, less any plain border, in ``img``, padded to ``input_size`` (width, height)."""

    def __init__(self, input_size: Size) -> None:
        self.input_size = input_size[0], input_size[1]

    def choose_matrix(self, results: dict[str, Any]) -> np.ndarray:
        return frame_matrix(results["film"], self.input_size) @ results["film_matrix"]

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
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
            transformed_keypoints=transform_points(matrix, results["keypoints"]).astype(np.float32),
        )
        return results
