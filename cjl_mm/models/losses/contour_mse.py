"""The squared error of the contour heatmaps, which the paper calls L_mse."""

from mmpose.registry import MODELS
from torch import Tensor, nn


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
