"""The logistic loss on the landmark heatmaps, which the paper calls L_h."""

import torch.nn.functional as F
from mmpose.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class LogisticHeatmapLoss(nn.Module):
    """Average the logistic loss over the cells of the labelled landmarks' heatmaps."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def probabilities(self, logits: Tensor) -> Tensor:
        """Turn the head's maps into the weights with which their cells vote."""
        return logits.float().sigmoid()

    def forward(self, logits: Tensor, heatmaps: Tensor, weights: Tensor) -> Tensor:
        """Return the loss of (B, K, H, W) logits and targets, with (B, K) landmark weights."""
        per_cell = F.binary_cross_entropy_with_logits(logits.float(), heatmaps, reduction="none")
        per_map = per_cell.mean(dim=(2, 3))
        return self.loss_weight * (per_map * weights).sum() / self._divisor(heatmaps, weights)

    def _divisor(self, heatmaps: Tensor, weights: Tensor) -> Tensor:
        return weights.sum().clamp(min=1)


@MODELS.register_module()
class DiscLogisticLoss(LogisticHeatmapLoss):
    """Divide the heatmaps' logistic losses by the number of cells in the discs, not in the maps.

    That makes it about a hundred times the plain mean, and a match for the offset loss.

    Args:
        initial_logit: The head starts its heatmaps at this logit. The default is a probability
            of 1 %, which is a disc's share of the paper's view.
    """

    def __init__(self, loss_weight: float = 1, initial_logit: float = -4.6) -> None:
        super().__init__(loss_weight)
        self.initial_logit = initial_logit

    def _divisor(self, heatmaps: Tensor, weights: Tensor) -> Tensor:
        disc_cells = (weights * heatmaps.sum(dim=(2, 3))).sum()
        return disc_cells.clamp(min=1) / heatmaps.shape[2:].numel()
