"""The paper's head, with contour heatmaps, landmark heatmaps and offsets, and its variants."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.compat.cuda_op import on_device
from cjl_mm.models.drm import contour_normals
from cjl_mm.models.layers import conv3x3, norm_relu, resize
from cjl_mm.models.voting_head import Config, HeadMaps, VotingHead, stack_field
from cjl_mm.models.widths import neck_widths

_INITIAL_LOGIT = 3  # about one landmark in twenty is hidden in training


@MODELS.register_module()
class CJLHead(VotingHead):
    """Decode contours from the first feature map, and landmarks from the last and the contours.

    Args:
        schema: Gives the landmarks and the contours.
        in_channels: The width of the last feature map, which is resized to the codec's grid. It is
            inferred after our backbones and necks.
        decoder: The ``DiscOffset`` codec of the pipeline.
        contour_branch: ``dict(channels=, loss=)``, or None for no contours. It may also state
            the ``in_channels`` of the first feature map. A schema without contours has no branch.
        channels: The landmark decoder's width.
        dilations: The landmark decoder has one 3×3 convolution for each.
        detach_directions: If False, the offset loss also trains the contours' directions.
    """

    def __init__(
        self,
        schema: str,
        decoder: Config,
        loss_heatmap: Config,
        loss_offset: Config,
        in_channels: int | None = None,
        contour_branch: Config | None = None,
        channels: int = 128,
        dilations: Sequence[int] = (1, 2, 4),
        detach_directions: bool = True,
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(schema, decoder, loss_heatmap, loss_offset, init_cfg)
        self.in_channels = in_channels = in_channels or neck_widths()[-1]
        self.detach_directions = detach_directions

        self.contour_decoder = None
        if contour_branch and self.schema.target_curves:
            self.contour_in_channels = contour_branch.get("in_channels") or neck_widths()[0]
            self.contour_decoder = ContourDecoder(
                self.contour_in_channels,
                contour_branch["channels"],
                len(self.schema.target_curves),
            )
            self.loss_contour = MODELS.build(contour_branch["loss"])
            in_channels += len(self.schema.target_curves)

        self.landmark_decoder = nn.Sequential(
            *(
                norm_relu(conv3x3(channels if index else in_channels, channels, dilation))
                for index, dilation in enumerate(dilations)
            )
        )
        self.to_logits = nn.Conv2d(channels, len(self.schema), 1)
        self.to_offsets = nn.Conv2d(channels, 2 * len(self.schema), 1)
        nn.init.normal_(self.to_offsets.weight, std=0.01)
        self._start_logits(self.to_logits.get_parameter("bias"))

    def forward(self, feats: Sequence[Tensor]) -> HeadMaps:
        features, contours = self._decode(feats)
        return HeadMaps(*self._read_out(features), contours)

    def _decode(self, feats: Sequence[Tensor]) -> tuple[Tensor, Tensor | None]:
        """Return the landmark decoder's features, and the contours."""
        features = self._on_grid(self._feature_map(feats, -1, self.in_channels, "in_channels"))
        contours = None
        if self.contour_decoder is not None:
            first = self._feature_map(
                feats, 0, self.contour_in_channels, "contour_branch.in_channels"
            )
            contours = resize(self.contour_decoder(first), features.shape[2:])
            features = torch.cat([features, contours.to(features.dtype)], dim=1)
        return self.landmark_decoder(features), contours

    def _read_out(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.to_logits(features), self.to_offsets(features).unflatten(1, (-1, 2))

    def _losses(self, maps: HeadMaps, samples: list[PoseDataSample]) -> dict[str, Tensor]:
        """Return the terms of Eq 9."""
        losses = super()._losses(maps, samples)
        if maps.contours is not None:
            targets = (stack_field(samples, key) for key in ("contour_heatmaps", "contour_weights"))
            losses["loss_contour"] = self.loss_contour(maps.contours, *targets)
        return losses

    def _normals(self, contours: Tensor | None, points: Tensor) -> Tensor:
        """Return each labelled point's normal on its first directional contour, or zero."""
        normals = torch.zeros_like(points)
        contour_of = self.schema.directional_targets
        if contours is not None and contour_of:
            maps = (contours.detach() if self.detach_directions else contours).float()
            landmarks, own_contours = on_device(list(contour_of.items()), points.device).T
            cells = self.decoder.grid.to_cells(points.index_select(1, landmarks))
            directed = contour_normals(maps.index_select(1, own_contours), cells)
            normals = normals.index_copy(1, landmarks, directed.to(normals.dtype))
        return normals


class ContourDecoder(nn.Sequential):
    """Map (B, in_channels, H, W) at stride 16 to (B, num_contours, 4H, 4W) at stride 4."""

    def __init__(self, in_channels: int, channels: int, num_contours: int) -> None:
        output = nn.Conv2d(channels // 2, num_contours, 1)
        # The target is zero nearly everywhere: start there.
        nn.init.normal_(output.weight, std=1e-3)
        nn.init.zeros_(output.get_parameter("bias"))
        super().__init__(
            norm_relu(nn.Conv2d(in_channels, channels, 1, bias=False)),
            norm_relu(nn.ConvTranspose2d(channels, channels, 4, 2, 1, bias=False)),
            norm_relu(nn.ConvTranspose2d(channels, channels // 2, 4, 2, 1, bias=False)),
            output,
        )


class VisibilityMaps(NamedTuple):
    """The fields of ``HeadMaps``, and (B, K, H, W) logits that a landmark there would be seen."""

    logits: Tensor
    offsets: Tensor
    contours: Tensor | None
    visibility: Tensor


@MODELS.register_module()
class VisibilityHead(CJLHead):
    """A ``CJLHead`` that also predicts the probability that each landmark is visible.

    It learns from the ``keypoints_seen`` of ``RandomDamage``, and answers in the predictions'
    ``keypoints_visible``. The other arguments are those of ``CJLHead``.

    Args:
        visibility_weight: The weight of the binary cross-entropy.
    """

    def __init__(self, *args: Any, visibility_weight: float = 4, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.visibility_weight = visibility_weight
        self.to_visibility = nn.Conv2d(self.to_logits.in_channels, len(self.schema), 1)
        nn.init.constant_(self.to_visibility.get_parameter("bias"), _INITIAL_LOGIT)

    def forward(self, feats: Sequence[Tensor]) -> Any:
        features, contours = self._decode(feats)
        return VisibilityMaps(*self._read_out(features), contours, self.to_visibility(features))

    def seen_logits(self, maps: VisibilityMaps) -> Tensor:
        """Return the (B, K) logits that the landmarks are seen, read where their heatmaps peak."""
        heatmaps = self.loss_heatmap.probabilities(maps.logits).detach()
        total = heatmaps.sum(dim=(2, 3)).clamp(min=1e-12)
        return (maps.visibility.float() * heatmaps).sum(dim=(2, 3)) / total

    def _extra_predictions(self, maps: Any) -> dict[str, Tensor]:
        return dict(keypoints_visible=self.seen_logits(maps).sigmoid())

    def _losses(self, maps: Any, samples: list[PoseDataSample]) -> dict[str, Tensor]:
        logits = self.seen_logits(maps)
        labelled = np.concatenate([film.gt_instances.keypoints_visible for film in samples])
        seen = np.concatenate(
            [film.get("keypoints_seen", film.gt_instances.keypoints_visible) for film in samples]
        )
        targets, weights = (logits.new_tensor(mask > 0) for mask in (seen, labelled))
        total = F.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
        loss = self.visibility_weight * total / weights.sum().clamp(min=1)
        return {**super()._losses(maps, samples), "loss_visibility": loss}
