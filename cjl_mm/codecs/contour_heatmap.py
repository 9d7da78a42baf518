"""The contour target generator (Eq 1–3)."""

from inspect import signature
from typing import Any, ClassVar, NoReturn

import numpy as np
from mmpose.codecs.base import BaseKeypointCodec
from mmpose.registry import KEYPOINT_CODECS

from cjl_mm.anatomy import Schema, distance_to_segments, target_spans
from cjl_mm.codecs.grid import Grid
from cjl_mm.imaging import Size


@KEYPOINT_CODECS.register_module()
class ContourHeatmap(BaseKeypointCodec):
    """Draw each contour of the dataset's schema as a Gaussian ridge, cut off at 3σ.

    The contours are splines through the landmarks, or if the schema has ``traced_targets`` the
    film's traced outlines.

    Encodes ``contour_heatmaps`` and their loss mask ``contour_weights``, both (C, H, W).

    Args:
        input_size: The (width, height) of the network input.
        stride: The side of one cell of the maps, in input pixels.
        sigma: The ridge's width, in cells.
    """

    auxiliary_encode_keys: ClassVar = {"schema", "transformed_outlines"}
    field_mapping_table: ClassVar = {key: key for key in ("contour_heatmaps", "contour_weights")}

    def __init_subclass__(cls) -> None:
        # A subclass's ``encode`` need not take the outlines.
        if "transformed_outlines" not in signature(cls.encode).parameters:
            cls.auxiliary_encode_keys = cls.auxiliary_encode_keys - {"transformed_outlines"}

    def __init__(self, input_size: Size, stride: int = 4, sigma: float = 1) -> None:
        self.grid = Grid(input_size, stride)
        self.sigma = sigma
        self.reach = 3 * sigma

    def encode(
        self,
        keypoints: np.ndarray,
        keypoints_visible: np.ndarray,
        schema: Schema,
        transformed_outlines: np.ndarray | None = None,
    ) -> dict[str, np.ndarray]:
        """Return the targets of (1, K, 2) landmarks in input pixels, with a (1, K) mask."""
        points = self.grid.to_cells(keypoints[0].astype(float))
        points[keypoints_visible[0] == 0] = np.nan
        outlines = transformed_outlines
        curves = target_spans(
            schema, points, None if outlines is None else self.grid.to_cells(outlines)
        )
        heatmaps = np.zeros((len(curves), *self.grid.shape), np.float32)
        weights = np.ones_like(heatmaps)
        for index, spans in enumerate(curves):
            known = np.isfinite(spans).all(axis=(1, 2))
            distance = self._distance(spans[known], self.reach)
            near = distance <= self.reach
            heatmaps[index][near] = np.exp(-(distance[near] ** 2) / (2 * self.sigma**2))
            if not known.all():
                is_closed = getattr(schema.target_curves[index], "closed", False)
                weights[index] = near & ~self._near_loose_ends(spans, known, is_closed)
        return dict(contour_heatmaps=heatmaps, contour_weights=weights)

    def decode(self, encoded: Any) -> NoReturn:
        """Raise ``TypeError``, because contours are only a training target."""
        raise TypeError("contour heatmaps are a training target and hold no landmarks to decode")

    def _near_loose_ends(self, spans: np.ndarray, known: np.ndarray, is_closed: bool) -> np.ndarray:
        """Mark the cells that an unknown span may reach where it joins a known one."""
        if is_closed:
            spans, known = (np.concatenate([it, it[:1]]) for it in (spans, known))
        ends = np.concatenate(
            [spans[:-1][known[:-1] & ~known[1:], -1], spans[1:][known[1:] & ~known[:-1], 0]]
        )
        return self._distance(np.stack([ends, ends], axis=1), 2 * self.reach) <= 2 * self.reach

    def _distance(self, polylines: np.ndarray, reach: float) -> np.ndarray:
        """Return each cell's distance to the nearest polyline, or infinity beyond ``reach``."""
        distance = np.full(self.grid.shape, np.inf)
        starts, ends = polylines[:, :-1].reshape(-1, 2), polylines[:, 1:].reshape(-1, 2)
        # Segments are short, so each is measured in a small window of its own, all at once.
        size = np.array(self.grid.shape[::-1])
        extent = np.abs(ends - starts).max(axis=0, initial=0)
        window = np.minimum(np.ceil(extent + 2 * reach) + 1, size).astype(int)
        corners = np.ceil(np.minimum(starts, ends) - reach).clip(0, size - window).astype(int)
        x = corners[:, 0, None, None] + np.arange(window[0])
        y = corners[:, 1, None, None] + np.arange(window[1])[:, None]
        cells = (y * size[0] + x).ravel()
        np.minimum.at(distance.ravel(), cells, distance_to_segments(x, y, starts, ends).ravel())
        return distance
