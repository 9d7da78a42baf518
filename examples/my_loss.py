from mmpose.registry import MODELS
from torch import nn


@MODELS.register_module()
class AcrossContourLoss(nn.Module):
    """Penalise each offset's error, and add a penalty for its component across the contour."""

    def __init__(self, loss_weight=1):
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, cells, normals):
        errors = cells.errors  # (N, 2): predicted minus true offsets, in disc radii
        cell_normals = normals[cells.films, cells.landmarks]  # (N, 2)
        across = (errors * cell_normals).sum(dim=1)
        return self.loss_weight * cells.mean(errors.norm(dim=1) + across.abs())
