"""What the heads that predict one Gaussian heatmap for each landmark share."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.structures import InstanceData, PixelData
from mmpose.models.heads import BaseHead
from mmpose.registry import KEYPOINT_CODECS
from mmpose.structures import PoseDataSample
from torch import Tensor

from cjl_mm.exceptions import ConfigError


class GaussianHead(BaseHead):
    """The base of heads whose ``forward`` returns (B, K, H, W) heatmaps for an MMPose codec."""

    def __init__(self, out_channels: int, decoder: dict[str, Any]) -> None:
        super().__init__()
        self.out_channels = out_channels
        self.decoder = KEYPOINT_CODECS.build(decoder)

    def predict(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        test_cfg: dict[str, Any] | None = None,
    ) -> list[InstanceData] | tuple[list[InstanceData], list[PixelData]]:
        """Return keypoints in input pixels and, with ``test_cfg.output_heatmaps``, the maps."""
        refuse_flip_test(test_cfg)
        heatmaps = self(feats).detach().float()
        instances = self.decode(heatmaps)
        if (test_cfg or {}).get("output_heatmaps"):
            return instances, [PixelData(heatmaps=maps) for maps in heatmaps]
        return instances

    @staticmethod
    def _targets(samples: list[PoseDataSample]) -> tuple[Tensor, Tensor]:
        """Return the (B, K, H, W) target heatmaps, and the (B, K) mask of labelled landmarks."""
        heatmaps = torch.stack([sample.gt_fields.heatmaps for sample in samples])
        weights = [sample.gt_instance_labels.keypoint_weights.view(1, -1) for sample in samples]
        return heatmaps, torch.cat(weights)


def masked_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted mean of values, or 0 if no weight is above 0."""
    return (values * weights).sum() / weights.sum().clamp(min=1)


def refuse_flip_test(test_cfg: dict[str, Any] | None) -> None:
    """Raise ``ConfigError`` if a model's ``test_cfg`` asks for ``flip_test``."""
    if (test_cfg or {}).get("flip_test"):
        raise ConfigError("this head cannot average in a mirrored film; set flip_test=False")
