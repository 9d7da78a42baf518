"""Small building blocks."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor, nn


def norm_relu(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    """Follow a layer with a normalisation and a ReLU."""
    # Group norm, because the paper trains on one film a GPU: too few for batch statistics.
    return nn.Sequential(layer, nn.GroupNorm(8, layer.out_channels), nn.ReLU(inplace=True))


def conv3x3(in_channels: int, out_channels: int, dilation: int = 1) -> nn.Conv2d:
    """Return a 3×3 convolution without bias that keeps the size of its input."""
    return nn.Conv2d(in_channels, out_channels, 3, padding=dilation, dilation=dilation, bias=False)


def resize(maps: Tensor, shape: Sequence[int]) -> Tensor:
    """Resize (B, C, H, W) maps bilinearly to (rows, columns)."""
    if tuple(maps.shape[-2:]) == tuple(shape):
        return maps
    return F.interpolate(maps, size=tuple(shape), mode="bilinear", align_corners=False)


def to_tokens(maps: Tensor) -> Tensor:
    """Reshape (B, C, H, W) maps to (B, H·W, C) tokens."""
    return maps.flatten(2).transpose(1, 2)


def to_maps(tokens: Tensor, shape: Sequence[int]) -> Tensor:
    """Reshape (B, H·W, C) tokens to (B, C, H, W) maps."""
    return tokens.unflatten(1, tuple(shape)).permute(0, 3, 1, 2)
