"""The attentive feature pyramid fusion of Chen et al., MICCAI 2019."""

from collections.abc import Sequence

import torch
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.models.layers import conv3x3, norm_relu
from cjl_mm.models.voting_head import Config, HeadMaps, VotingHead
from cjl_mm.models.widths import neck_widths

_MAPS = 3  # of each landmark: the heatmap, and the offsets along x and y


@MODELS.register_module()
class AFPFHead(VotingHead):
    """Decode landmarks from parallel dilated convolutions, weighing their channels by attention.

    Args:
        in_channels: The width of the last feature map, which is resized to the codec's grid. It is
            inferred after our backbones and necks.
        channels: The width of each dilated convolution.
        attention_channels: The hidden width of each landmark's attention.
    """

    def __init__(
        self,
        schema: str,
        decoder: Config,
        loss_heatmap: Config,
        loss_offset: Config,
        in_channels: int | None = None,
        channels: int = 64,
        dilations: Sequence[int] = (1, 2, 4, 8),
        attention_channels: int = 32,
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(schema, decoder, loss_heatmap, loss_offset, init_cfg)
        self.in_channels = in_channels = in_channels or neck_widths()[-1]
        self.branches = nn.ModuleList(
            norm_relu(conv3x3(in_channels, channels, dilation)) for dilation in dilations
        )
        landmarks, width = len(self.schema), channels * len(dilations)
        hidden = landmarks * attention_channels
        self.attention = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(width, hidden, 1),
            nn.Tanh(),
            nn.Conv2d(hidden, landmarks * _MAPS * width, 1, groups=landmarks),
        )
        self.readout = nn.Parameter(0.01 * torch.randn(landmarks * _MAPS, width))
        self.readout_bias = nn.Parameter(torch.zeros(landmarks * _MAPS, 1))
        self._start_logits(self.readout_bias[::_MAPS])

    def forward(self, feats: Sequence[Tensor]) -> HeadMaps:
        joined = self._on_grid(self._feature_map(feats, -1, self.in_channels, "in_channels"))
        features = torch.cat([branch(joined) for branch in self.branches], dim=1)
        batch, width, *shape = features.shape
        attention = width * self.attention(features).reshape(batch, -1, width).softmax(dim=2)
        # Weighing the 1×1 kernels equals weighing the features, and spares a copy for each map.
        maps = (attention * self.readout) @ features.flatten(2) + self.readout_bias
        maps = maps.reshape(batch, -1, _MAPS, *shape)
        return HeadMaps(logits=maps[:, :, 0], offsets=maps[:, :, 1:])
