"""The image at several scales, for a head that looks at glimpses of it."""

import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor


@MODELS.register_module()
class ImagePyramid(BaseModule):
    """Return the image at ``levels`` sizes, each half of the one before. It learns nothing."""

    def __init__(self, levels: int) -> None:
        super().__init__()
        self.levels = levels

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(F.avg_pool2d(images, 2**level) for level in range(self.levels))
