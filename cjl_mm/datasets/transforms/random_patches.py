"""Training input of the second stage."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import PatchCutter, Refinement, rms_radius, transform_points, view_matrix


@TRANSFORMS.register_module()
class RandomPatches(BaseTransform):
    """Cut a patch near each label, as if a first stage had erred.

    Required keys:
        ``film``, ``film_matrix``, ``keypoints`` and ``keypoints_visible``.

    Added keys:
        ``patches`` (N, P, P), ``patch_points`` (N, 2) and ``patch_landmarks`` (N,).

    Args:
        refinement: The estimator's ``refinement``.
        jitter: The SD of a patch's distance from its label, in RMS radii.
        zoom: The SD of the log zoom along each axis.
        degrees: The SD of the rotation.
    """

    def __init__(
        self,
        refinement: dict[str, Any],
        jitter: float = 0.045,
        zoom: float = 0.1,
        degrees: float = 7,
    ) -> None:
        self.refinement = Refinement(**refinement)
        self.jitter = jitter
        self.zoom = zoom
        self.degrees = degrees

    def transform(self, results: dict[str, Any]) -> dict[str, Any] | None:
        (landmarks,) = results["keypoints_visible"][0].nonzero()
        if len(landmarks) < 2:
            return None  # no radius to size patches by; the dataset draws another film
        points = transform_points(results["film_matrix"], results["keypoints"][0, landmarks])
        radius = rms_radius(points)
        zoom = self.refinement.zoom(radius)
        cutter = PatchCutter(results["film"], zoom, self.refinement.patch_size)
        matrices = [
            view_matrix(
                point + np.random.normal(0, self.jitter * radius, 2),
                zoom * np.exp(self.zoom * (0.9 * np.random.randn() + 0.4 * np.random.randn(2))),
                cutter.size,
                np.random.normal(0, self.degrees),
            )
            for point in points
        ]
        results.update(
            patches=cutter.cut(matrices),
            patch_points=np.array(list(map(transform_points, matrices, points)), np.float32),
            patch_landmarks=landmarks,
        )
        return results
