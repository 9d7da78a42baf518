"""A lightweight super-resolution head, after Wu et al. 2023."""

from typing import Any

from mmpose.models.heads import HeatmapHead
from mmpose.registry import MODELS
from torch import nn


@MODELS.register_module()
class SuperResolutionHead(HeatmapHead):
    """Give each landmark a few channels of its own, and pixel-shuffle them into a finer heatmap.

    Args:
        upscale: The heatmap's side over the feature map's.
        landmark_channels: How many channels each landmark gets.
        kernel_size: The kernel size of each landmark's own convolution.
        **kwargs: The ``loss`` and ``decoder`` of MMPose's ``HeatmapHead``.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        upscale: int = 4,
        landmark_channels: int = 4,
        kernel_size: int = 9,
        **kwargs: Any,
    ) -> None:
        width = out_channels * landmark_channels
        super().__init__(
            in_channels,
            out_channels,
            deconv_out_channels=None,
            conv_out_channels=(width,),
            conv_kernel_sizes=(1,),
            final_layer=None,
            **kwargs,
        )
        self.final_layer = nn.Sequential(
            nn.Conv2d(
                width, out_channels * upscale**2, kernel_size, padding="same", groups=out_channels
            ),
            nn.PixelShuffle(upscale),
        )

    def _load_state_dict_pre_hook(self, *_: Any, **__: Any) -> None:
        """Rename no weights. The parent takes a numbered final layer for one of MMPose 0.x."""
