"""The neck that fuses a feature pyramid, and the ablations' neck without JAM.

A neck's last map is the one for landmarks.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.exceptions import ConfigError
from cjl_mm.models.backbones import DualFeatures, dual_widths, require_dual_features
from cjl_mm.models.layers import conv3x3, norm_relu, resize, to_maps
from cjl_mm.models.widths import backbone_widths, follows_both_branches


@MODELS.register_module()
class PyramidNeck(BaseModule):
    """Reduce each level to ``out_channels`` and sum them, from the coarsest to the finest.

    Returns one (B, out_channels, H, W) map at the finest level's stride.

    Args:
        in_channels: The widths of the levels. By default they are the backbone's.
        contour_level: The index of a backbone level to return first, as it is. A head's contour
            branch then reads it in place of a ViT's map, so it should have stride 16.
    """

    def __init__(
        self,
        in_channels: Sequence[int] | None = None,
        out_channels: int = 64,
        contour_level: int | None = None,
    ) -> None:
        super().__init__()
        self.contour_level = contour_level
        if in_channels is None and follows_both_branches():
            raise ConfigError("PyramidNeck follows a single CNN; use JAMNeck or ConcatNeck")
        self.in_channels = in_channels = list(in_channels or backbone_widths())
        passed_on = [] if contour_level is None else [in_channels[contour_level]]
        self.out_widths = [*passed_on, out_channels]
        self.reduce = nn.ModuleList(
            nn.Conv2d(level_width, out_channels, 1) for level_width in in_channels
        )
        # The finest level needs no convolution of its own: the head's follows.
        self.mix = nn.ModuleList(
            norm_relu(conv3x3(out_channels, out_channels)) for _ in in_channels[1:]
        )

    def forward(self, pyramid: Sequence[Tensor]) -> tuple[Tensor, ...]:
        if isinstance(pyramid, DualFeatures):
            raise ConfigError("PyramidNeck follows a single CNN; use JAMNeck or ConcatNeck")
        if (widths := [int(level.shape[1]) for level in pyramid]) != self.in_channels:
            raise ConfigError(f"the neck does not fit the backbone; set its in_channels={widths}")
        levels = [reduce(level) for reduce, level in zip(self.reduce, pyramid, strict=True)]
        joined = levels.pop()
        for mix in self.mix:
            finer = levels.pop()
            joined = finer + resize(mix(joined), finer.shape[-2:])
        return (joined,) if self.contour_level is None else (pyramid[self.contour_level], joined)


@MODELS.register_module()
class ConcatNeck(BaseModule):
    """Run the ViT on its own and concatenate its map to the CNN's level of stride 16.

    Like ``JAMNeck``, whose arguments it takes, it returns (ViT map, fused map).
    """

    def __init__(self, in_channels: dict[str, Any] | None = None, out_channels: int = 64) -> None:
        super().__init__()
        self.in_channels = in_channels = dual_widths(in_channels, self)
        widths = list(in_channels["cnn"])
        widths[-2] += in_channels["vit"]
        self.norm = nn.LayerNorm(in_channels["vit"])
        self.join = PyramidNeck(widths, out_channels)
        self.out_widths = [in_channels["vit"], out_channels]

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
