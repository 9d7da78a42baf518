"""The head: contour heatmaps, landmark heatmaps and offsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.models.heads import BaseHead
from mmpose.registry import KEYPOINT_CODECS, MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.anatomy.schema import load_schema
from cjl_mm.codecs.voting import Votes, vote
from cjl_mm.exceptions import ConfigError
from cjl_mm.models.heads.contour_decoder import ContourDecoder
from cjl_mm.models.layers import conv3x3, norm_relu, resize
from cjl_mm.models.losses.directions import contour_normals
from cjl_mm.models.losses.drm import DRMLoss
from cjl_mm.models.losses.offset_errors import OffsetErrors

Config = dict[str, Any]


class HeadMaps(NamedTuple):
    logits: Tensor  # (B, K, H, W)
    offsets: Tensor  # (B, K, 2, H, W), in disc radii
    contours: Tensor | None  # (B, C, H, W)


@MODELS.register_module()
class CJLHead(BaseHead):
    """Decode contours from the first feature map, and landmarks from the last and the contours.

    Args:
        schema: Gives the landmarks and the contours.
        in_channels: Of the last feature map, which is resized to the codec's grid.
        decoder: The ``DiscOffset`` codec of the pipeline.
        contour_branch: ``dict(in_channels=, channels=, loss=)``, or None for no contours.
        channels: The landmark decoder's width.
        dilations: The landmark decoder has one 3×3 convolution for each.
        detach_directions: If False, the offset loss also trains the contours' directions.
    """

    centres: Tensor

    def __init__(
        self,
        schema: str,
        in_channels: int,
        decoder: Config,
        loss_heatmap: Config,
        loss_offset: Config,
        contour_branch: Config | None = None,
        channels: int = 128,
        dilations: Sequence[int] = (1, 2, 4),
        detach_directions: bool = True,
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.schema = load_schema(schema)
        self.decoder = KEYPOINT_CODECS.build(decoder)
        self.register_buffer("centres", torch.tensor(self.decoder.centres), persistent=False)
        self.detach_directions = detach_directions

        self.contour_decoder = None
        if contour_branch:
            if not self.schema.contours:
                raise ConfigError(f"{schema} has no contours; add some, or set contour_branch=None")
            self.contour_decoder = ContourDecoder(
                contour_branch["in_channels"], contour_branch["channels"], len(self.schema.contours)
            )
            self.loss_contour = MODELS.build(contour_branch["loss"])
            in_channels += len(self.schema.contours)

        self.landmark_decoder = nn.Sequential(
            *(
                norm_relu(conv3x3(channels if index else in_channels, channels, dilation))
                for index, dilation in enumerate(dilations)
            )
        )
        self.to_logits = nn.Conv2d(channels, len(self.schema), 1)
        self.to_offsets = nn.Conv2d(channels, 2 * len(self.schema), 1)
        nn.init.normal_(self.to_offsets.weight, std=0.01)

        self.loss_heatmap = MODELS.build(loss_heatmap)
        if loss_offset["type"] in (DRMLoss, DRMLoss.__name__):
            loss_offset = {**loss_offset, "num_landmarks": len(self.schema)}
        self.loss_offset = MODELS.build(loss_offset)

    def forward(self, feats: Sequence[Tensor]) -> HeadMaps:
        features, contours = resize(feats[-1], self.decoder.grid.shape), None
        if self.contour_decoder is not None:
            contours = resize(self.contour_decoder(feats[0]), self.decoder.grid.shape)
            features = torch.cat([features, contours.to(features.dtype)], dim=1)
        features = self.landmark_decoder(features)
        offsets = self.to_offsets(features).unflatten(1, (-1, 2))
        return HeadMaps(self.to_logits(features), offsets, contours)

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
        """The weighted terms of Eq 9; MMEngine adds them up."""

        def field(name: str) -> Tensor:
            return torch.stack([sample.gt_fields.get(name) for sample in batch_data_samples])

        maps = self(feats)
        labels = [sample.gt_instance_labels for sample in batch_data_samples]
        points = torch.cat([each.keypoint_labels for each in labels])
        weights = torch.cat([each.keypoint_weights.view(1, -1) for each in labels])
        heatmaps = field("heatmaps")
        cells = OffsetErrors.in_discs(
            maps.offsets, field("offsets").unflatten(1, (-1, 2)), heatmaps
        )
        losses = dict(
            loss_offset=self.loss_offset(cells, self._normals(maps.contours, points)),
            loss_heatmap=self.loss_heatmap(maps.logits, heatmaps, weights),
        )
        if maps.contours is not None:
            targets = field("contour_heatmaps"), field("contour_weights")
            losses["loss_contour"] = self.loss_contour(maps.contours, *targets)
        return losses

    def _normals(self, contours: Tensor | None, points: Tensor) -> Tensor:
        """Each labelled point's normal on its first directional contour, else zero."""
        normals = torch.zeros_like(points)
        contour_of = self.schema.directional_contours
        if contours is not None and contour_of:
            maps = (contours.detach() if self.detach_directions else contours).float()
            landmarks = list(contour_of)
            normals[:, landmarks] = contour_normals(
                maps[:, list(contour_of.values())], self.decoder.grid.to_cells(points[:, landmarks])
            )
        return normals
