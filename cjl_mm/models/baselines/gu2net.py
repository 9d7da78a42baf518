"""GU2Net, after Zhu et al., MICCAI 2021. CeLDA has the same U-Net."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.models.baselines.gaussian_head import GaussianHead, masked_mean
from cjl_mm.models.layers import conv3x3, resize

_GLOBAL_STRIDE = 4
_INITIAL_LOGIT = -2.5  # most of a target is 0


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


@MODELS.register_module()
class GU2NetHead(GaussianHead):
    """Multiply a local heatmap from a ``UNet`` by a global one, which rules out look-alikes.

    Args:
        in_channels: The width of the U-Net's finest map.
        out_channels: The number of landmarks.
        decoder: A heatmap codec of the input's size.
        channels: The width of the global network, which sees the image and the local heatmaps.
        dilations: It has one 3×3 convolution for each.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        decoder: dict[str, Any],
        channels: int = 128,
        dilations: Sequence[int] = (1, 2, 5, 2, 1),
    ) -> None:
        super().__init__(out_channels, decoder)
        self.to_local = nn.Conv2d(in_channels, out_channels, 1)
        self.context = nn.Sequential()
        for index, dilation in enumerate(dilations):
            convolution = conv3x3(channels if index else 1 + out_channels, channels, dilation)
            self.context.extend([convolution, nn.BatchNorm2d(channels), nn.LeakyReLU(inplace=True)])
        self.to_global = nn.Conv2d(channels, out_channels, 1)
        for layer in (self.to_local, self.to_global):
            nn.init.constant_(layer.get_parameter("bias"), _INITIAL_LOGIT)

    def forward(self, feats: Sequence[Tensor]) -> Tensor:
        local = self.to_local(feats[-1]).float().sigmoid()
        image = feats[0].mean(dim=1, keepdim=True)
        coarse = F.avg_pool2d(torch.cat([image, local], dim=1), _GLOBAL_STRIDE)
        overall = self.to_global(self.context(coarse)).float().sigmoid()
        return local * resize(overall, local.shape[2:])

    def loss(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: dict[str, Any] | None = None,
    ) -> dict[str, Tensor]:
        """Return the binary cross-entropy, summed over each heatmap."""
        heatmaps, (targets, weights) = self(feats), self._targets(batch_data_samples)
        with torch.autocast(heatmaps.device.type, enabled=False):
            entropies = F.binary_cross_entropy(heatmaps, targets, reduction="none")
        return dict(loss_heatmap=masked_mean(entropies.sum(dim=(2, 3)), weights))
