"""The paper's L_mse."""

from mmpose.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class ContourMSELoss(nn.Module):
    """The mean squared error over the cells whose target is known."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, predicted: Tensor, target: Tensor, weights: Tensor) -> Tensor:
        """All three are (B, C, H, W)."""
        squared = (predicted.float() - target).square()
        return self.loss_weight * (squared * weights).sum() / weights.sum().clamp(min=1)
