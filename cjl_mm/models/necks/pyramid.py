"""The join of a pyramid, which every neck ends with."""

from collections.abc import Sequence

from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.exceptions import ConfigError
from cjl_mm.models.backbones.dual import DualFeatures
from cjl_mm.models.layers import conv3x3, norm_relu, resize


@MODELS.register_module()
class PyramidNeck(BaseModule):
    """Reduce each level to ``out_channels`` and sum them, from the coarsest to the finest.

    Returns one (B, out_channels, H, W) map at the finest level's stride.

    Args:
        contour_level: The index of a backbone level to return first, as it is. A head's contour
            branch then reads it in place of a ViT's map, so it should have stride 16.
    """

    def __init__(
        self, in_channels: Sequence[int], out_channels: int = 64, contour_level: int | None = None
    ) -> None:
        super().__init__()
        self.contour_level = contour_level
        self.in_channels = list(in_channels)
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
