"""A heatmap loss for short schedules."""

from mmpose.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class SoftmaxHeatmapLoss(nn.Module):
    """Take the cross-entropy of a softmax over each map and its target, scaled to sum to 1.

    Unlike the logistic loss it is not dominated by the background, so it learns much sooner.
    """

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def probabilities(self, logits: Tensor) -> Tensor:
        """Turn the head's maps into the weights with which their cells vote."""
        return logits.float().flatten(2).softmax(dim=2).view_as(logits)

    def forward(self, logits: Tensor, heatmaps: Tensor, weights: Tensor) -> Tensor:
        """Return the loss of (B, K, H, W) logits and targets, with (B, K) landmark weights."""
        targets = heatmaps.flatten(2)
        per_map = -(targets * logits.float().flatten(2).log_softmax(dim=2)).sum(dim=2)
        per_map = per_map / targets.sum(dim=2).clamp(min=1e-6)
        return self.loss_weight * (per_map * weights).sum() / weights.sum().clamp(min=1)
