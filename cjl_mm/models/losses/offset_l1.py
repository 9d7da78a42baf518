"""The offset loss of the ablations without DRM."""

from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.models.losses.offset_errors import OffsetErrors


@MODELS.register_module()
class OffsetL1Loss(nn.Module):
    """Average the offsets' absolute errors, in x plus in y, over the discs."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, cells: OffsetErrors, normals: Tensor) -> Tensor:
        return self.loss_weight * cells.mean(cells.errors.abs().sum(dim=1))
