"""The networks and their losses.

In shapes, B counts films, K landmarks, C channels or contours, and H × W the cells of a map.
"""

import cjl_mm.compat  # noqa: F401
from cjl_mm.models._architecture import build_model, to_plain
from cjl_mm.models.backbones import (
    DualBackbone,
    DualFeatures,
    ImagePyramid,
    TimmBackbone,
    TimmCNN,
    TimmViT,
    UNet,
    settings_for,
)
from cjl_mm.models.estimators import FirstStageGraph, PatchRefiner, RefinerGraph, TwoStageEstimator
from cjl_mm.models.heads import (
    AFPFHead,
    CeLDAHead,
    CJLHead,
    FPAHead,
    GU2NetHead,
    HeadMaps,
    SuperResolutionHead,
    VisibilityHead,
    VotingHead,
)
from cjl_mm.models.layers import resize, to_maps, to_tokens
from cjl_mm.models.losses import (
    ContourMSELoss,
    DiscLogisticLoss,
    DRMLoss,
    LogisticHeatmapLoss,
    OffsetErrors,
    OffsetL1Loss,
    RidgeMSELoss,
    SoftmaxHeatmapLoss,
    contour_normals,
)
from cjl_mm.models.necks import ConcatNeck, CrossAttention, JAMNeck, PyramidNeck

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
    "build_model",
    "contour_normals",
    "resize",
    "settings_for",
    "to_maps",
    "to_plain",
    "to_tokens",
]
