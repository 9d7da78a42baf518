"""Translate ViT and DINOv2 weights from the key names of Transformers to those of timm."""

import torch
from torch import Tensor

# In order: a later pattern may occur inside an earlier one.
_RENAMES = (
    ("embeddings.cls_token", "cls_token"),
    ("embeddings.position_embeddings", "pos_embed"),
    ("embeddings.patch_embeddings.projection", "patch_embed.proj"),
    ("encoder.layer.", "blocks."),
    ("attention.output.dense", "attn.proj"),
    ("attention.attention", "attn"),
    ("intermediate.dense", "mlp.fc1"),
    ("output.dense", "mlp.fc2"),
    ("layernorm_before", "norm1"),
    ("layernorm_after", "norm2"),
    ("layernorm", "norm"),
    ("layer_scale", "ls"),
    ("lambda1", "gamma"),
)


def to_timm_keys(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the weights under timm's names, which they may have already."""
    if not any(key.endswith("embeddings.position_embeddings") for key in weights):
        return weights
    renamed = {}
    for key, tensor in weights.items():
        key = key.removeprefix("vit.").removeprefix("dinov2.")
        for old, new in _RENAMES:
            key = key.replace(old, new)
        renamed[key] = tensor
    for key in [key for key in renamed if ".query." in key]:
        parts = [renamed.pop(key.replace("query", part)) for part in ("query", "key", "value")]
        renamed[key.replace("query", "qkv")] = torch.cat(parts)
    return renamed
