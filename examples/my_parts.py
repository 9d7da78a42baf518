import torch
from mmpose.registry import MODELS
from torch import nn

from cjl_mm.models import PyramidNeck, backbone_widths, resize, to_maps


@MODELS.register_module()
class GateNeck(nn.Module):
    """Let the ViT's map choose which of the CNN's features pass."""

    def __init__(self):
        super().__init__()
        widths = backbone_widths()
        self.join = PyramidNeck(widths["cnn"], 64)
        self.gate = nn.Conv2d(widths["vit"], 64, 1)

    def forward(self, features):
        tokens = features.tokens
        for block in features.blocks:  # the backbone leaves these for the neck to run
            tokens = block(tokens)
        vit_map = to_maps(tokens[:, features.num_class_tokens :], features.grid_shape)
        (fused,) = self.join(features.pyramid)
        gate = torch.sigmoid(resize(self.gate(vit_map), fused.shape[2:]))
        return vit_map, fused * gate  # for the contours, and for the landmarks
