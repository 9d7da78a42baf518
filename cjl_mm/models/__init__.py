"""The networks and their losses.

In shapes, B counts films, K landmarks, C channels or contours, and H × W the cells of a map.
"""

import cjl_mm.compat  # noqa: F401
from cjl_mm.models.backbones import (
    DualBackbone,
    DualFeatures,
    TimmBackbone,
    TimmCNN,
    TimmViT,
    settings_for,
)
from cjl_mm.models.baselines.afpf import AFPFHead
from cjl_mm.models.baselines.celda import CeLDAHead
from cjl_mm.models.baselines.fpa import FPAHead, ImagePyramid
from cjl_mm.models.baselines.gu2net import GU2NetHead, UNet
from cjl_mm.models.baselines.super_resolution import SuperResolutionHead
from cjl_mm.models.cjl_head import CJLHead, VisibilityHead
from cjl_mm.models.drm import DRMLoss, contour_normals
from cjl_mm.models.graphs import FirstStageGraph, RefinerGraph, build_model, to_plain
from cjl_mm.models.jam import CrossAttention, JAMNeck
from cjl_mm.models.layers import resize, to_maps, to_tokens
from cjl_mm.models.losses import (
    ContourMSELoss,
    DiscLogisticLoss,
    LogisticHeatmapLoss,
    OffsetErrors,
    OffsetL1Loss,
    RidgeMSELoss,
    SoftmaxHeatmapLoss,
)
from cjl_mm.models.necks import ConcatNeck, PyramidNeck
from cjl_mm.models.two_stage import PatchRefiner, TwoStageEstimator
from cjl_mm.models.voting_head import HeadMaps, VotingHead
from cjl_mm.models.widths import backbone_widths

__all__ = [
    "AFPFHead",
    "CJLHead",
    "CeLDAHead",
    "ConcatNeck",
    "ContourMSELoss",
    "CrossAttention",
    "DRMLoss",
    "DiscLogisticLoss",
    "DualBackbone",
    "DualFeatures",
    "FPAHead",
    "FirstStageGraph",
    "GU2NetHead",
    "HeadMaps",
    "ImagePyramid",
    "JAMNeck",
    "LogisticHeatmapLoss",
    "OffsetErrors",
    "OffsetL1Loss",
    "PatchRefiner",
    "PyramidNeck",
    "RefinerGraph",
    "RidgeMSELoss",
    "SoftmaxHeatmapLoss",
    "SuperResolutionHead",
    "TimmBackbone",
    "TimmCNN",
    "TimmViT",
    "TwoStageEstimator",
    "UNet",
    "VisibilityHead",
    "VotingHead",
    "backbone_widths",
    "build_model",
    "contour_normals",
    "resize",
    "settings_for",
    "to_maps",
    "to_plain",
    "to_tokens",
]
