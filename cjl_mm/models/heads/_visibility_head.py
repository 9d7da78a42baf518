"""A head that also tells whether each landmark can be seen."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch.nn.functional as F
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.models.heads.cjl_head import CJLHead

_INITIAL_LOGIT = 3  # about one landmark in twenty is unseen in training


class VisibilityMaps(NamedTuple):
    """The fields of ``HeadMaps``, and (B, K, H, W) logits that a landmark there would be seen."""

    logits: Tensor
    offsets: Tensor
    contours: Tensor | None
    visibility: Tensor


@MODELS.register_module()
class VisibilityHead(CJLHead):
    """A ``CJLHead`` that also predicts the probability that each landmark is seen.

    It learns from the ``keypoints_seen`` of ``RandomDamage``, and answers in the predictions'
    ``keypoints_visible``. The other arguments are those of ``CJLHead``.

    Args:
        visibility_weight: Of the binary cross-entropy.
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
