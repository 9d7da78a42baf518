"""Join the ViT and the CNN by concatenation, for the ablations without JAM."""

from typing import Any

import torch
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.models.backbones.dual import DualFeatures, require_dual_features
from cjl_mm.models.layers import resize, to_maps
from cjl_mm.models.necks.pyramid import PyramidNeck


@MODELS.register_module()
class ConcatNeck(BaseModule):
    """Run the ViT on its own and concatenate its map to the CNN's level of stride 16.

    Returns (ViT map, fused map), and takes the arguments, as ``JAMNeck`` does.
    """

    def __init__(self, in_channels: dict[str, Any], out_channels: int = 64) -> None:
        super().__init__()
        self.in_channels = in_channels
        widths = list(in_channels["cnn"])
        widths[-2] += in_channels["vit"]
        self.norm = nn.LayerNorm(in_channels["vit"])
        self.join = PyramidNeck(widths, out_channels)

    def forward(self, features: DualFeatures) -> tuple[Tensor, Tensor]:
        require_dual_features(features, self)
        features.require_channels(self.in_channels)
        tokens = features.tokens
        for block in features.blocks:
            tokens = block(tokens)
        vit_map = to_maps(self.norm(tokens[:, features.num_class_tokens :]), features.grid_shape)
        levels = list(features.pyramid)
        levels[-2] = torch.cat([levels[-2], resize(vit_map, levels[-2].shape[-2:])], dim=1)
        (fused,) = self.join(levels)
        return vit_map, fused
