"""Feature extractors, built on timm."""

from cjl_mm.models.backbones._image_pyramid import ImagePyramid
from cjl_mm.models.backbones._unet import UNet
from cjl_mm.models.backbones.dual import DualBackbone, DualFeatures
from cjl_mm.models.backbones.timm_base import TimmBackbone, settings_for
from cjl_mm.models.backbones.timm_cnn import TimmCNN
from cjl_mm.models.backbones.timm_vit import TimmViT

__all__ = [
    "DualBackbone",
    "DualFeatures",
    "ImagePyramid",
    "TimmBackbone",
    "TimmCNN",
    "TimmViT",
    "UNet",
    "settings_for",
]
