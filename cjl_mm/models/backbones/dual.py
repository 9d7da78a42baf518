"""The paper's two branches side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor

from cjl_mm.exceptions import ConfigError

Block = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class DualFeatures:
    """What ``DualBackbone`` hands its neck, which runs the ViT's blocks itself.

    Args:
        tokens: The (B, N, C) input of the first block: class tokens, then one for each patch.
        grid_shape: The rows and columns of patches.
        blocks: The ViT's blocks, each from tokens to tokens.
        pyramid: The CNN's maps, finest first.
    """

    tokens: Tensor
    grid_shape: tuple[int, int]
    blocks: Sequence[Block]
    pyramid: Sequence[Tensor]

    @property
    def num_class_tokens(self) -> int:
        """How many tokens precede those of the patches."""
        return self.tokens.shape[1] - self.grid_shape[0] * self.grid_shape[1]

    def require_channels(self, in_channels: dict[str, Any]) -> None:
        """Refuse a neck's ``in_channels`` unless they are the widths of these features."""
        widths = [int(level.shape[1]) for level in self.pyramid]
        actual = dict(vit=int(self.tokens.shape[2]), cnn=widths)
        if actual != dict(vit=in_channels["vit"], cnn=list(in_channels["cnn"])):
            raise ConfigError(f"the neck does not fit the backbone; set its in_channels={actual}")


def require_dual_features(features: object, neck: object) -> None:
    """Refuse the output of any other backbone than ``DualBackbone``."""
    if not isinstance(features, DualFeatures):
        raise ConfigError(
            f"{type(neck).__name__} joins the two branches of a DualBackbone; "
            "after a single network use PyramidNeck, or neck=None"
        )


@MODELS.register_module()
class DualBackbone(BaseModule):
    """Run a ``TimmViT`` and a CNN side by side. The CNN may be any backbone with a pyramid."""

    def __init__(
        self, vit: dict[str, Any], cnn: dict[str, Any], init_cfg: dict[str, Any] | None = None
    ) -> None:
        super().__init__(init_cfg)
        self.vit = MODELS.build(vit)
        self.cnn = MODELS.build(cnn)
        if not hasattr(self.vit, "embed"):
            raise ConfigError("the neck works between the blocks of `vit`; make that a TimmViT")

    def forward(self, images: Tensor) -> DualFeatures:
        blocks = list(self.vit.model.blocks)
        grid_shape = self.vit.grid_shape_of(images)
        return DualFeatures(self.vit.embed(images), grid_shape, blocks, self.cnn(images))
