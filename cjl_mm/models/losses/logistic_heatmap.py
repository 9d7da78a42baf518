"""The paper's L_h."""

import torch.nn.functional as F
from mmpose.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class LogisticHeatmapLoss(nn.Module):
    """The mean logistic loss over the cells of the labelled landmarks' heatmaps."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.float().sigmoid()

    def forward(self, logits: Tensor, heatmaps: Tensor, weights: Tensor) -> Tensor:
        """``logits`` and ``heatmaps`` are (B, K, H, W), ``weights`` (B, K)."""
        per_cell = F.binary_cross_entropy_with_logits(logits.float(), heatmaps, reduction="none")
        per_map = per_cell.mean(dim=(2, 3))
        return self.loss_weight * (per_map * weights).sum() / weights.sum().clamp(min=1)
