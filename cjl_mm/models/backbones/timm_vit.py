"""Any of timm's plain vision transformers, whole or cut short."""

from typing import Any

import torch
from mmpose.registry import MODELS
from timm.layers import resample_abs_pos_embed
from timm.models import VisionTransformer
from torch import Tensor, nn

from cjl_mm.codecs import require_multiple
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size
from cjl_mm.models.backbones.timm_base import TimmBackbone
from cjl_mm.models.layers import resize, to_maps, to_tokens


@MODELS.register_module()
class TimmViT(TimmBackbone):
    """Run one of timm's plain vision transformers, and return its last patch tokens as one map.

    timm's ``depth=N`` keeps the first N blocks. The other arguments are those of ``TimmBackbone``.

    Args:
        input_size: (width, height). Position embeddings are resized to it once, on loading.
        patch_size: A pretrained patch embedding of another size is resampled to it.
    """

    def __init__(
        self,
        model_name: str,
        input_size: Size,
        pretrained: bool | str = True,
        in_channels: int = 1,
        patch_size: int = 16,
        **timm_kwargs: Any,
    ) -> None:
        require_multiple(input_size, patch_size, "the ViT's patch size")
        timm_kwargs.update(img_size=tuple(input_size[::-1]), patch_size=patch_size, num_classes=0)
        super().__init__(model_name, pretrained, in_channels, **timm_kwargs)
        if not isinstance(self.model, VisionTransformer):
            raise ConfigError(
                f"{model_name} is not a plain ViT; use a vit_* or deit_* model of timm"
            )
        # These serve the classifier only, and would be parameters without a gradient.
        for name in ("norm", "fc_norm", "attn_pool"):
            setattr(self.model, name, nn.Identity())
        self.input_size = input_size
        self.grid_shape: tuple[int, int] = self.model.patch_embed.grid_size

    def fitted_position_embeddings(self, stored: Tensor, trained_size: Size) -> Tensor:
        """Resample position embeddings that were learned at another (width, height)."""
        rows, columns = (
            side // self.model.patch_embed.patch_size[0] for side in trained_size[::-1]
        )
        class_tokens = self.model.pos_embed.shape[1] - self.model.patch_embed.num_patches
        # With another number of tokens they are another ViT's, which the preflight check names.
        if (rows, columns) == self.grid_shape or stored.shape[1] != class_tokens + rows * columns:
            return stored
        return resample_abs_pos_embed(stored, list(self.grid_shape), [rows, columns], class_tokens)

    def grid_shape_of(self, images: Tensor) -> tuple[int, int]:
        """Return the rows and columns of patches in (B, C, H, W) images."""
        rows, columns = self.model.patch_embed.patch_size
        return int(images.shape[2]) // rows, int(images.shape[3]) // columns

    def embed(self, images: Tensor) -> Tensor:
        """Return the (B, N, C) tokens before the first block: class tokens, then patches."""
        images = self._with_own_channels(images)
        if self.grid_shape_of(images) == self.grid_shape:
            return self.model.norm_pre(self.model._pos_embed(self.model.patch_embed(images)))
        # MMPose's get_flops.py passes any size. Blank patches yield the positions to resize.
        maps, first_patch = self.model.patch_embed.proj(images), self.model.num_prefix_tokens
        blank = self.model._pos_embed(to_tokens(maps.new_zeros(*maps.shape[:2], *self.grid_shape)))
        positions = resize(to_maps(blank[:, first_patch:], self.grid_shape), maps.shape[2:])
        tokens = torch.cat([blank[:, :first_patch], to_tokens(maps + positions)], dim=1)
        return self.model.norm_pre(tokens)

    def forward(self, images: Tensor) -> tuple[Tensor]:
        tokens = self.model.blocks(self.embed(images))
        return (to_maps(tokens[:, self.model.num_prefix_tokens :], self.grid_shape_of(images)),)
