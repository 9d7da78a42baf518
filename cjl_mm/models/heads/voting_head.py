"""What the heads that predict a heatmap and offsets for each landmark share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.models.heads import BaseHead
from mmpose.registry import KEYPOINT_CODECS, MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.anatomy import load_schema
from cjl_mm.codecs import Votes, vote
from cjl_mm.models.losses.drm import DRMLoss
from cjl_mm.models.losses.offset_errors import OffsetErrors

Config = dict[str, Any]


class HeadMaps(NamedTuple):
    logits: Tensor  # (B, K, H, W)
    offsets: Tensor  # (B, K, 2, H, W), in disc radii
    contours: Tensor | None = None  # (B, C, H, W)


class VotingHead(BaseHead):
    """Learns from and decodes the ``HeadMaps`` that a subclass's ``forward`` returns.

    Args:
        schema: Gives the landmarks.
        decoder: The ``DiscOffset`` codec of the pipeline.
    """

    centres: Tensor

    def __init__(
        self,
        schema: str,
        decoder: Config,
        loss_heatmap: Config,
        loss_offset: Config,
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.schema = load_schema(schema)
        self.decoder = KEYPOINT_CODECS.build(decoder)
        self.register_buffer("centres", torch.tensor(self.decoder.centres), persistent=False)
        self.loss_heatmap = MODELS.build(loss_heatmap)
        if loss_offset["type"] in (DRMLoss, DRMLoss.__name__):
            loss_offset = {**loss_offset, "num_landmarks": len(self.schema)}
        self.loss_offset = MODELS.build(loss_offset)

    def locate(self, maps: HeadMaps) -> Votes:
        heatmaps = self.loss_heatmap.probabilities(maps.logits)
        with torch.autocast(heatmaps.device.type, enabled=False):
            return vote(heatmaps, maps.offsets, self.centres, self.decoder.radius)

    def predict(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        test_cfg: Config | None = None,
    ) -> list[InstanceData] | tuple[list[InstanceData], list[PixelData]]:
        """Keypoints in input pixels; with ``test_cfg.output_heatmaps`` also the maps."""
        maps = self(feats)
        points, scores, _ = (each.detach().cpu().numpy() for each in self.locate(maps))
        instances = [
            InstanceData(keypoints=film_points[None], keypoint_scores=film_scores[None])
            for film_points, film_scores in zip(points, scores, strict=True)
        ]
        if not (test_cfg or {}).get("output_heatmaps"):
            return instances
        heatmaps = self.loss_heatmap.probabilities(maps.logits)
        fields = [PixelData(heatmaps=each) for each in heatmaps.detach()]
        if maps.contours is not None:
            for field, contours in zip(fields, maps.contours.detach(), strict=True):
                field.contour_heatmaps = contours
        return instances, fields

    def loss(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: Config | None = None,
    ) -> dict[str, Tensor]:
        """The weighted terms; MMEngine adds them up."""
        return self._losses(self(feats), batch_data_samples)

    def _start_logits(self, bias: Tensor) -> None:
        """Set the heatmaps' bias to the ``initial_logit`` of their loss, if that has one."""
        if hasattr(self.loss_heatmap, "initial_logit"):
            nn.init.constant_(bias, self.loss_heatmap.initial_logit)

    def _losses(self, maps: HeadMaps, samples: list[PoseDataSample]) -> dict[str, Tensor]:
        labels = [sample.gt_instance_labels for sample in samples]
        points = torch.cat([each.keypoint_labels for each in labels])
        weights = torch.cat([each.keypoint_weights.view(1, -1) for each in labels])
        heatmaps, offsets = stack_field(samples, "heatmaps"), stack_field(samples, "offsets")
        cells = OffsetErrors.in_discs(maps.offsets, offsets.unflatten(1, (-1, 2)), heatmaps)
        return dict(
            loss_offset=self.loss_offset(cells, self._normals(maps.contours, points)),
            loss_heatmap=self.loss_heatmap(maps.logits, heatmaps, weights),
        )

    def _normals(self, contours: Tensor | None, points: Tensor) -> Tensor:
        """The (B, K, 2) normals at the labelled points; zero means no direction."""
        return torch.zeros_like(points)


def stack_field(samples: list[PoseDataSample], name: str) -> Tensor:
    return torch.stack([sample.gt_fields.get(name) for sample in samples])
