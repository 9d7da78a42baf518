"""Contour heatmaps from the ViT's map."""

from torch import nn

from cjl_mm.models.layers import norm_relu


class ContourDecoder(nn.Sequential):
    """Map (B, in_channels, H, W) at stride 16 to (B, num_contours, 4H, 4W) at stride 4."""

    def __init__(self, in_channels: int, channels: int, num_contours: int) -> None:
        output = nn.Conv2d(channels // 2, num_contours, 1)
        # The target is zero nearly everywhere: start there.
        nn.init.normal_(output.weight, std=1e-3)
        nn.init.zeros_(output.get_parameter("bias"))
        super().__init__(
            norm_relu(nn.Conv2d(in_channels, channels, 1, bias=False)),
            norm_relu(nn.ConvTranspose2d(channels, channels, 4, 2, 1, bias=False)),
            norm_relu(nn.ConvTranspose2d(channels, channels // 2, 4, 2, 1, bias=False)),
            output,
        )
