"""The U-Net of GU2Net and CeLDA."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.models.layers import resize


@MODELS.register_module()
class UNet(BaseModule):
    """A U-Net from random weights. It returns the image, then its decoder's maps, finest last.

    Args:
        channels: The widths of its levels, from the image's size down by halves.
        separable: Split each convolution into one within the channels and one across them.
    """

    def __init__(
        self,
        in_channels: int = 1,
        channels: Sequence[int] = (64, 128, 256, 512, 512),
        separable: bool = False,
    ) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            _block(before, after, separable) for before, after in pairwise([in_channels, *channels])
        )
        self.decoder_blocks = nn.ModuleList(
            _block(coarse + fine, fine, separable) for coarse, fine in pairwise(channels[::-1])
        )
        # The layout in which CPUs and tensor cores convolve fastest.
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        skips: list[Tensor] = []
        for block in self.encoder:
            skips.append(block(F.max_pool2d(skips[-1], 2) if skips else images))
        maps = [skips.pop()]
        for block, skip in zip(self.decoder_blocks, reversed(skips), strict=True):
            joined = torch.cat([resize(maps[-1], skip.shape[2:]), skip], dim=1)
            maps.append(block(joined.contiguous(memory_format=torch.channels_last)))
        return images, *maps[1:]


def _block(in_channels: int, out_channels: int, separable: bool) -> nn.Sequential:
    layers: list[nn.Module] = []
    for width in (in_channels, out_channels):
        # Split, a convolution of a grey image would be a single filter.
        if separable and width > 1:
            layers += [nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False)]
            layers += [nn.Conv2d(width, out_channels, 1, bias=False)]
        else:
            layers += [nn.Conv2d(width, out_channels, 3, padding=1, bias=False)]
        layers += [nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
