"""The landmark codec: a disc around each landmark, whose cells point at it."""

from typing import ClassVar, NamedTuple

import numpy as np
import torch
from mmpose.codecs.base import BaseKeypointCodec
from mmpose.registry import KEYPOINT_CODECS
from torch import Tensor

from cjl_mm.codecs.grid import Grid
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size

_RADIUS_PER_HEIGHT = 41 / 800


class Votes(NamedTuple):
    """The result of ``vote`` for (B, K) landmarks, in input pixels."""

    points: Tensor  # (B, K, 2)
    scores: Tensor  # (B, K): the share of the heatmap that took part in the vote
    covariances: Tensor  # (B, K, 2, 2): the scatter of the votes


def vote(heatmaps: Tensor, offsets: Tensor, centres: Tensor, radius: float) -> Votes:
    """Average the positions that the cells point at, weighted by their probabilities.

    Only cells within about ``radius`` of where the most probable cell points take part.

    Args:
        heatmaps: (B, K, H, W) probabilities.
        offsets: (B, K, 2, H, W) from each cell to the landmark, in radii.
        centres: (2, H, W) positions of the cells.
    """
    heatmaps, centres = heatmaps.float().flatten(2), centres.flatten(1)
    votes = centres + radius * offsets.float().flatten(3)
    peak = heatmaps.argmax(dim=2)[..., None, None].expand(-1, -1, 2, 1)
    squared_radii = (centres - votes.gather(3, peak)).square().sum(dim=2) / radius**2
    # Weights fade out beyond the radius, or rounding could move a whole cell into the vote.
    # The floors keep a vote defined where the peak points off the map.
    weights = heatmaps * (3 - 2 * squared_radii).clamp(1e-12, 1.0) + 1e-30
    total = weights.sum(dim=2)
    weights = (weights / total[..., None])[:, :, None]
    points = (weights * votes).sum(dim=3)
    scatter = votes - points[..., None]
    covariances = (weights * scatter) @ scatter.transpose(2, 3)
    return Votes(points, total / heatmaps.sum(dim=2).clamp(min=1e-12), covariances)


@KEYPOINT_CODECS.register_module()
class DiscOffset(BaseKeypointCodec):
    """Encode each landmark as a disc of cells, each of which holds its offset to the landmark.

    The targets are ``heatmaps`` (K, H, W) and ``offsets`` (2K, H, W): x then y, in radii.

    Args:
        input_size: The (width, height) of the network input.
        stride: The side of one cell of the maps, in input pixels.
        radius: The disc's radius in input pixels. By default 41 for each 800 of the input's height.
        sigma: If given, the disc is not flat but a Gaussian of this many input pixels.
    """

    field_mapping_table: ClassVar = {key: key for key in ("heatmaps", "offsets")}
    label_mapping_table: ClassVar = {key: key for key in ("keypoint_labels", "keypoint_weights")}

    def __init__(
        self,
        input_size: Size,
        stride: int = 4,
        radius: float | None = None,
        sigma: float | None = None,
    ) -> None:
        self.input_size = input_size
        self.grid = Grid(input_size, stride)
        self.centres = self.grid.cell_centres()
        self.radius = radius or max(_RADIUS_PER_HEIGHT * input_size[1], stride)
        self.sigma = sigma
        if self.radius < stride:
            raise ConfigError(f"a disc of {self.radius:.1f} px can miss every cell; raise `radius`")

    def encode(self, keypoints: np.ndarray, keypoints_visible: np.ndarray) -> dict[str, np.ndarray]:
        """Return the targets of (1, K, 2) landmarks in input pixels, with a (1, K) mask."""
        points = keypoints[0].astype(np.float32)
        in_view = (np.abs(points + 0.5 - np.divide(self.input_size, 2)) * 2 <= self.input_size).all(
            1
        )
        weights = (keypoints_visible[0] * in_view).astype(np.float32)
        # Whole maps are the cost of a large view, so x and y stay a row and a column until the end.
        dx = points[:, 0, None, None] - self.centres[0, :1]
        dy = points[:, 1, None, None] - self.centres[1, :, :1]
        squared_distance = dx**2 + dy**2
        disc = squared_distance <= self.radius**2
        disc[weights <= 0] = False
        heatmaps = disc.astype(np.float32)
        if self.sigma:
            heatmaps[disc] = np.exp(-squared_distance[disc] / (2 * self.sigma**2))
        offsets = np.empty((2 * len(points), *self.grid.shape), np.float32)
        offsets[0::2], offsets[1::2] = dx / self.radius, dy / self.radius
        return dict(
            heatmaps=heatmaps,
            offsets=offsets,
            keypoint_labels=points[None],
            keypoint_weights=weights[None],
        )

    def decode(self, heatmaps: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (1, K, 2) points in input pixels, and their (1, K) scores."""
        points, scores, _ = vote(
            torch.from_numpy(heatmaps)[None],
            torch.from_numpy(offsets).unflatten(0, (-1, 2))[None],
            torch.from_numpy(self.centres),
            self.radius,
        )
        return points.numpy(), scores.numpy()
