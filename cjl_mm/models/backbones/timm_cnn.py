"""Any timm CNN as a feature pyramid."""

from collections.abc import Sequence
from typing import Any

import torch
from mmpose.registry import MODELS
from torch import Tensor

from cjl_mm.models.backbones.timm_base import TimmBackbone


@MODELS.register_module()
class TimmCNN(TimmBackbone):
    """Run any timm CNN as a feature pyramid.

    It returns the levels ``out_indices``, finest first: by default those of strides 4, 8, 16 and
    32. The other arguments are those of ``TimmBackbone``.
    """

    def __init__(
        self,
        model_name: str,
        pretrained: bool | str = True,
        in_channels: int = 1,
        out_indices: Sequence[int] = (-4, -3, -2, -1),
        **timm_kwargs: Any,
    ) -> None:
        timm_kwargs.update(features_only=True, out_indices=tuple(out_indices))
        super().__init__(model_name, pretrained, in_channels, **timm_kwargs)
        # The layout in which CPUs and tensor cores convolve fastest.
        self.model.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        images = self._with_own_channels(images)
        return tuple(self.model(images.contiguous(memory_format=torch.channels_last)))
