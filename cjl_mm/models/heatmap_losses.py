"""The losses on heatmaps: the paper's L_h and L_mse (Eq 9), and one for short schedules."""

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


@MODELS.register_module()
class ContourMSELoss(nn.Module):
    """Average the squared error of the contour maps over the cells whose target is known."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, predicted: Tensor, target: Tensor, weights: Tensor) -> Tensor:
        """Return the loss of maps, targets and a mask, which are all (B, C, H, W)."""
        squared = (predicted.float() - target).square()
        divisor = self._divisor(target, weights).clamp(min=1)
        return self.loss_weight * (squared * weights).sum() / divisor

    def _divisor(self, target: Tensor, weights: Tensor) -> Tensor:
        return weights.sum()


@MODELS.register_module()
class RidgeMSELoss(ContourMSELoss):
    """Divide the contour maps' squared errors by the sum of the target, not by the cells.

    A ridge is equally wide in a view of any size, so its share of the cells, and with it the
    plain mean, halves when the view's sides double. This loss does not depend on the size.
    """

    def _divisor(self, target: Tensor, weights: Tensor) -> Tensor:
        return (weights * target).sum()
