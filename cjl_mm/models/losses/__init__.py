"""The terms of the paper's loss (Eq 9), and their alternatives."""

from cjl_mm.models.losses.contour_mse import ContourMSELoss, RidgeMSELoss
from cjl_mm.models.losses.directions import contour_normals
from cjl_mm.models.losses.drm import DRMLoss
from cjl_mm.models.losses.logistic_heatmap import DiscLogisticLoss, LogisticHeatmapLoss
from cjl_mm.models.losses.offset_errors import OffsetErrors
from cjl_mm.models.losses.offset_l1 import OffsetL1Loss
from cjl_mm.models.losses.softmax_heatmap import SoftmaxHeatmapLoss

__all__ = [
    "ContourMSELoss",
    "DRMLoss",
    "DiscLogisticLoss",
    "LogisticHeatmapLoss",
    "OffsetErrors",
    "OffsetL1Loss",
    "RidgeMSELoss",
    "SoftmaxHeatmapLoss",
    "contour_normals",
]
