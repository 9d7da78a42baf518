"""Cut and vary the patches on which a second stage trains."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.anatomy import distance_to_segments, target_spans
from cjl_mm.datasets.transforms.damage import seen_mask
from cjl_mm.imaging import (
    PatchCutter,
    Refinement,
    size_of,
    standardise,
    transform_points,
    view_matrix,
)

_RIDGE_REACH = 5  # cells
_CONTEXT_SHARE = 0.35  # of the patches; a wide patch has only to centre the close one


@TRANSFORMS.register_module()
class RandomPatches(BaseTransform):
    """Cut a patch near each label, as if a first stage had erred.

    Required keys:
        ``film``, ``film_matrix``, ``keypoints`` and ``keypoints_visible``.

    Optional keys:
        ``keypoints_seen``. A hidden landmark gets no patch.

    Added keys:
        ``patches`` (N, P, P), ``patch_points`` (N, 2) and ``patch_landmarks`` (N,).
        With ``contour_stride`` also ``patch_contours`` (N, P / stride, P / stride).

    Args:
        refinement: The estimator's ``refinement``. With a ``context_side``, about a third of the
            patches are that wide.
        jitter: The SD of a patch's distance from its label, in the refinement's unit. For a wide
            patch it grows in proportion to the patch's side.
        zoom: The SD of the log zoom along each axis.
        degrees: The SD of the rotation.
        contour_stride: Also draw the schema's contours in each patch, in one map of this stride.
        count: Cut patches for at most this many of a film's landmarks, drawn at random.
    """

    def __init__(
        self,
        refinement: dict[str, Any],
        jitter: float = 0.045,
        zoom: float = 0.1,
        degrees: float = 7,
        contour_stride: int | None = None,
        count: int | None = None,
    ) -> None:
        self.count = count
        self.refinement = Refinement(**refinement)
        self.jitter = jitter
        self.zoom = zoom
        self.degrees = degrees
        self.contour_stride = contour_stride

    def transform(self, results: dict[str, Any]) -> dict[str, Any] | None:
        (landmarks,) = results["keypoints_visible"][0].nonzero()
        if len(landmarks) < 2 and self.refinement.unit == "landmarks":
            return None  # no radius to size patches by; the dataset draws another film
        points = transform_points(results["film_matrix"], results["keypoints"][0])
        radius = self.refinement.unit_length(points[landmarks], size_of(results["film"]))
        (landmarks,) = seen_mask(results)[0].nonzero()
        if self.count:
            landmarks = np.random.permutation(landmarks)[: self.count]
        points = points[landmarks]
        radii = np.full(len(points), radius)
        if wide := self.refinement.context_side:  # a wide patch is that of a larger skull
            radii[np.random.rand(len(points)) < _CONTEXT_SHARE] *= wide / self.refinement.patch_side
        matrices = np.array(list(map(self._random_matrix, points, radii))).reshape(-1, 3, 3)
        size = self.refinement.patch_size
        patches = np.empty((len(points), size, size), np.float32)
        for own in set(radii):
            cutter = PatchCutter(results["film"], self.refinement.zoom(own), size)
            patches[radii == own] = cutter.cut(list(matrices[radii == own]))
        results.update(
            patches=patches,
            patch_points=np.array(list(map(transform_points, matrices, points)), np.float32),
            patch_landmarks=landmarks,
        )
        if self.contour_stride:
            results["patch_contours"] = self._contours(results, matrices, self.contour_stride)
        return results

    def _random_matrix(self, point: np.ndarray, radius: float) -> np.ndarray:
        centre = point + np.random.normal(0, self.jitter * radius, 2)
        change = np.exp(self.zoom * (0.9 * np.random.randn() + 0.4 * np.random.randn(2)))
        size = (self.refinement.patch_size,) * 2
        degrees = np.random.normal(0, self.degrees)
        return view_matrix(centre, self.refinement.zoom(radius) * change, size, degrees)

    def _contours(self, results: dict[str, Any], matrices: np.ndarray, stride: int) -> np.ndarray:
        """Return the contours as Gaussian ridges with a σ of one cell."""
        points = np.where(results["keypoints_visible"].T > 0, results["keypoints"][0], np.nan)
        curves = target_spans(results["schema"], points, results.get("outlines"))
        segments = np.concatenate(
            [np.stack([spans[:, :-1], spans[:, 1:]]).reshape(2, -1, 2) for spans in curves], axis=1
        )
        cells = np.arange(self.refinement.patch_size // stride)
        ridges = []
        for matrix in matrices:
            in_patch = transform_points(matrix @ results["film_matrix"], segments)
            starts, ends = (in_patch + 0.5) / stride - 0.5
            near = np.abs(starts - cells.mean()).max(axis=1) < cells.mean() + _RIDGE_REACH
            distances = distance_to_segments(cells, cells[:, None], starts[near], ends[near])
            ridges.append(np.exp(-(distances.min(axis=0, initial=_RIDGE_REACH) ** 2) / 2))
        return np.array(ridges, np.float32)


@TRANSFORMS.register_module()
class RandomOverlay(BaseTransform):
    """Blend each patch with another patch of the film. It goes after ``RandomPatches``.

    Modified keys:
        ``patches``.

    Args:
        contrast: The overlay's largest SD, as a share of the patch's own.
        prob: How often a patch gets one.
    """

    def __init__(self, contrast: float = 0.5, prob: float = 0.7) -> None:
        self.contrast = contrast
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        patches = results["patches"]
        count = len(patches)
        # Turned, so that no overlay shows a landmark as it usually lies.
        overlays = np.rot90(np.random.permutation(patches), np.random.randint(1, 4), axes=(1, 2))
        shares = np.random.uniform(-self.contrast, self.contrast, count)
        amounts = shares * patches.std(axis=(1, 2)) * (np.random.rand(count) < self.prob)
        mixed = patches + amounts[:, None, None] * standardise(overlays)
        results["patches"] = mixed.clip(0, 255).astype(np.float32)
        return results
