"""Feature extractors built on timm, and the paper's two branches side by side."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from mmengine.model import BaseModule, initialize
from mmpose.registry import MODELS
from timm.layers import resample_abs_pos_embed, to_2tuple
from timm.models import Eva, VisionTransformer
from torch import Tensor, nn

from cjl_mm.codecs import require_multiple
from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.imaging import Size
from cjl_mm.models.layers import resize, to_maps, to_tokens
from cjl_mm.models.transformers_keys import to_timm_keys
from cjl_mm.models.widths import backbone_widths, follows_both_branches

_HUB_PREFIX = "hf:"
_PROBE_SIDE = 64  # of a blank image that shows what a network's levels are

Block = Callable[[Tensor], Tensor]


class TimmBackbone(BaseModule):
    """Hold a timm model. ``init_weights`` fetches its weights, so testing needs no download.

    Args:
        model_name: A timm model.
        pretrained: True for timm's weights, False for none, the path of a weights file, or
            ``hf:OWNER/NAME`` for a Hugging Face repository. The last two may hold a ViT in
            the key names of Transformers.
        in_channels: The channels of the first layer, 1 or 3. Either kind of image may be passed.
        only_for: Settings of ``timm.create_model`` by the name of the model that they are meant
            for, so that a config which inherits them and swaps the model does not get them.
        init_cfg: MMEngine's initialiser, which runs after ``pretrained``. It can take the weights
            out of a larger model's checkpoint.
        frozen: Train none of its weights.
        frozen_stages: Freeze this many of a CNN's first levels, or a ViT's embeddings and this
            many of its first blocks. Their batch norms keep their statistics too.
        **timm_kwargs: Passed to ``timm.create_model``.
    """

    is_init: bool

    def __init__(
        self,
        model_name: str,
        pretrained: bool | str,
        in_channels: int,
        *,
        only_for: dict[str, dict[str, Any]] | None = None,
        init_cfg: dict[str, Any] | None = None,
        frozen: bool = False,
        frozen_stages: int = 0,
        **timm_kwargs: Any,
    ) -> None:
        super().__init__(init_cfg)
        if not timm.is_model(model_name):
            raise ConfigError(f"timm has no model {model_name!r}; see timm.list_models()")
        self.model_name = model_name
        self.pretrained = pretrained
        self.in_channels = in_channels
        self.timm_kwargs = {
            **settings_for(model_name, only_for),
            **timm_kwargs,
            "in_chans": in_channels,
        }
        self.model: Any = timm.create_model(model_name, **self.timm_kwargs)
        self.model.requires_grad_(not frozen)
        self.frozen_stages = frozen_stages

    def train(self, mode: bool = True) -> "TimmBackbone":
        """Set the mode. Frozen layers stay in evaluation mode."""
        super().train(mode)
        for layer in self.model.modules():
            own = list(layer.parameters())
            if own and not any(parameter.requires_grad for parameter in own):
                layer.eval()
        return self

    def init_weights(self) -> None:
        """Load the pretrained weights, if any are named."""
        # No call to super(): it would reach timm's own init_weights and wipe what is loaded.
        if self.pretrained and not self.is_init:
            self.model.load_state_dict(self._pretrained_copy().state_dict(), strict=False)
        if self.init_cfg and not self.is_init:
            initialize(self, self.init_cfg)
        self.is_init = True

    def _with_own_channels(self, images: Tensor) -> Tensor:
        if images.shape[1] == self.in_channels:
            return images
        return images.mean(dim=1, keepdim=True).expand(-1, self.in_channels, -1, -1)

    def _pretrained_copy(self) -> nn.Module:
        """Build the model again with weights, which timm fits to our channels, patch and size."""
        try:
            overlay = {}
            if isinstance(self.pretrained, str):
                weights = to_timm_keys(timm.models.load_state_dict(_local_file(self.pretrained)))
                self._require_same_architecture(weights)
                overlay = dict(state_dict=weights, hf_hub_id=None, url=None, custom_load=False)
            twin = timm.create_model(
                self.model_name,
                pretrained=True,
                pretrained_cfg_overlay=overlay,
                pretrained_strict=False,  # a trimmed model leaves weights over
                **self.timm_kwargs,
            )
            if overlay:
                self._require_all(weights)
        except Exception as error:  # the hub, its HTTP client and torch share no base class
            cause = next(iter(str(error).splitlines()), type(error).__name__)
            raise ModelError(
                f"{self.model_name}: cannot load pretrained weights ({cause}); set this "
                "backbone's `pretrained` to True for timm's weights of it, to a local file of "
                "them, or to False"
            ) from error
        return twin

    def _require_same_architecture(self, weights: dict[str, Any]) -> None:
        """Refuse the weights of another architecture, if timm would load them all the same."""

    def _require_all(self, weights: dict[str, Any]) -> None:
        # timm's feature extractors flatten "features.0" to "features_0".
        offered = {key.replace(".", "_") for key in weights}
        for key, _ in self.model.named_parameters():
            if key.replace(".", "_") not in offered:
                raise ValueError(f"{self.pretrained} lacks {key}")


def settings_for(model_name: str, only_for: dict[str, dict[str, Any]] | None) -> dict[str, Any]:
    """Return the entry of a backbone's ``only_for`` that applies, whichever weights are named."""
    return (only_for or {}).get(model_name.partition(".")[0], {})


def _local_file(source: str) -> str:
    if source.startswith(_HUB_PREFIX):
        return hf_hub_download(source.removeprefix(_HUB_PREFIX), "model.safetensors")
    path = Path(source).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"{source} does not exist")
    return str(path)


@MODELS.register_module()
class TimmCNN(TimmBackbone):
    """Run any timm model with a feature pyramid, such as a CNN or a Swin transformer.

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
        if model_name.startswith("swin"):  # or it takes only the size that it was trained at
            timm_kwargs.setdefault("strict_img_size", False)
        super().__init__(model_name, pretrained, in_channels, **timm_kwargs)
        self._has_channels_last = getattr(self.model, "output_fmt", None) == "NHWC"
        # The layout in which CPUs and tensor cores convolve fastest.
        self.model.to(memory_format=torch.channels_last)
        if self.frozen_stages > 0:
            self._freeze_levels(self.frozen_stages)
        self.out_widths: list[int] = self.model.feature_info.channels()

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        images = self._with_own_channels(images)
        levels = self.model(images.contiguous(memory_format=torch.channels_last))
        return tuple(it.permute(0, 3, 1, 2) if self._has_channels_last else it for it in levels)

    @torch.enable_grad()
    def _freeze_levels(self, count: int) -> None:
        """Freeze what the first levels depend on. timm's models name their stages in many ways."""
        if not (trained := [it for it in self.parameters() if it.requires_grad]):
            return
        side = self.timm_kwargs.get("img_size", _PROBE_SIDE)
        levels = self.eval()(torch.zeros(1, 1, *to_2tuple(side)))[:count]
        gradients = torch.autograd.grad([it.sum() for it in levels], trained, allow_unused=True)
        for parameter, gradient in zip(trained, gradients, strict=True):
            parameter.requires_grad_(gradient is None)
        self.train()


@MODELS.register_module()
class TimmViT(TimmBackbone):
    """Run a ViT of timm, with learned or rotary positions, and return its last tokens as a map.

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
        if not isinstance(self.model, VisionTransformer | Eva):
            raise ConfigError(
                f"{model_name} is not a plain ViT; use a vit_*, deit_* or eva* model of timm, or "
                "make it a TimmCNN if it has a pyramid"
            )
        # These serve the classifier only, and would be parameters without a gradient.
        for name in ("norm", "fc_norm", "attn_pool"):
            setattr(self.model, name, nn.Identity())
        self.input_size = input_size
        self.grid_shape: tuple[int, int] = self.model.patch_embed.grid_size
        if self.frozen_stages > 0:
            for name, parameter in self.model.named_parameters():
                block = re.match(r"blocks\.(\d+)", name)
                if not block or int(block[1]) < self.frozen_stages:
                    parameter.requires_grad_(False)
        self.out_widths = [self.model.embed_dim]

    def _require_same_architecture(self, weights: dict[str, Any]) -> None:
        # ViTs of one width share most names, and timm resamples whatever differs in size.
        own = self.model.state_dict().keys()
        if foreign := [key for key in weights if key.startswith("blocks.0.") and key not in own]:
            raise ValueError(f"{self.pretrained} is of another ViT, which has {foreign[0]}")
        native = re.search(r"patch(\d+)", self.model_name)
        patch = weights.get("patch_embed.proj.weight")
        sides = self.model.patch_embed.patch_size[0], native and int(native[1])
        if native and patch is not None and patch.shape[-1] not in sides:
            raise ValueError(
                f"{self.pretrained} is of another ViT, with patches of {patch.shape[-1]} px"
            )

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
        if isinstance(self.model, Eva):
            return self.model.norm_pre(self.model._pos_embed(self.model.patch_embed(images))[0])
        if self.grid_shape_of(images) == self.grid_shape:
            return self.model.norm_pre(self.model._pos_embed(self.model.patch_embed(images)))
        # MMPose's get_flops.py passes any size. Blank patches yield the positions to resize.
        maps, first_patch = self.model.patch_embed.proj(images), self.model.num_prefix_tokens
        blank = self.model._pos_embed(to_tokens(maps.new_zeros(*maps.shape[:2], *self.grid_shape)))
        positions = resize(to_maps(blank[:, first_patch:], self.grid_shape), maps.shape[2:])
        tokens = torch.cat([blank[:, :first_patch], to_tokens(maps + positions)], dim=1)
        return self.model.norm_pre(tokens)

    def blocks_for(self, images: Tensor) -> list[Block]:
        """Return the blocks as functions of the tokens alone, with any rotary positions bound."""
        blocks = list(self.model.blocks)
        if (rope := getattr(self.model, "rope", None)) is None:
            return blocks
        is_fixed = getattr(rope, "feat_shape", None) is not None
        angles = rope.get_embed() if is_fixed else rope.get_embed(self.grid_shape_of(images))
        by_block = angles if getattr(self.model, "rope_mixed", False) else [angles] * len(blocks)
        return [partial(block, rope=own) for block, own in zip(blocks, by_block, strict=True)]

    def forward(self, images: Tensor) -> tuple[Tensor]:
        tokens = self.embed(images)
        for block in self.blocks_for(images):
            tokens = block(tokens)
        return (to_maps(tokens[:, self.model.num_prefix_tokens :], self.grid_shape_of(images)),)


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


def dual_widths(stated: dict[str, Any] | None, neck: object) -> dict[str, Any]:
    """Complete a neck's ``in_channels`` with the widths of the ``DualBackbone`` before it."""
    widths = {**(backbone_widths() if follows_both_branches() else {}), **(stated or {})}
    if not {"vit", "cnn"} <= widths.keys():
        require_dual_features(None, neck)
    return widths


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
        self.out_widths = dict(vit=self.vit.model.embed_dim, cnn=_level_widths(self.cnn))

    def forward(self, images: Tensor) -> DualFeatures:
        blocks = self.vit.blocks_for(images)
        grid_shape = self.vit.grid_shape_of(images)
        return DualFeatures(self.vit.embed(images), grid_shape, blocks, self.cnn(images))


@torch.no_grad()
def _level_widths(cnn: nn.Module) -> list[int]:
    if isinstance(cnn, TimmCNN):
        return cnn.out_widths
    stem = next(layer for layer in cnn.modules() if isinstance(layer, nn.Conv2d))
    cnn.eval()  # MMPose's backbones return nothing here
    levels = cnn(torch.zeros(1, stem.in_channels, _PROBE_SIDE, _PROBE_SIDE))
    cnn.train()
    return [int(level.shape[1]) for level in levels]
