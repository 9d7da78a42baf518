"""The view that a model gets at test time."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size, frame_matrix, transform_points, warp

# The key under which MMPose's inference APIs pass on the size that --input-size gave a checkpoint.
TRAINED_SIZE = "trained_input_size"


@TRANSFORMS.register_module()
class FitView(BaseTransform):
    """Show the film, less any plain border, in a view that is padded and never stretched.

    Required keys:
        ``film`` and ``film_matrix``, from ``LoadFilm``.

    Added keys:
        ``img`` (grey floats from 0 to 255), ``img_shape``, ``input_size``, ``input_center``,
        ``input_scale``, ``transformed_outlines`` (None without ``outlines``), and
        ``transformed_keypoints`` if there are ``keypoints``.

    Args:
        input_size: The view's (width, height).
    """

    def __init__(self, input_size: Size) -> None:
        self.input_size = input_size[0], input_size[1]

    def choose_matrix(self, results: dict[str, Any]) -> np.ndarray:
        """Return the transform from the keypoints' pixels to the view."""
        return frame_matrix(results["film"], self.input_size) @ results["film_matrix"]

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if (trained_size := tuple(results.get(TRAINED_SIZE, self.input_size))) != self.input_size:
            raise ConfigError(
                f"the checkpoint learned at {trained_size} px, but the config makes views of "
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
