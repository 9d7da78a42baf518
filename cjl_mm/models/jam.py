"""The joint attention module (Eq 4 and 5), on mmcv's deformable attention."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmcv.ops import MultiScaleDeformableAttention
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.compat.cuda_op import prepare_cuda_op
from cjl_mm.exceptions import ConfigError
from cjl_mm.models.backbones import Block, DualFeatures, require_dual_features
from cjl_mm.models.layers import to_maps, to_tokens
from cjl_mm.models.necks import PyramidNeck

Shapes = Sequence[tuple[int, int]]


class JAMRound(nn.Module):
    """The CNN informs the ViT, the ViT's blocks run, and the ViT informs the CNN."""

    def __init__(self, width: int, num_levels: int, gamma: float, **attention: Any) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.full((width,), float(gamma)))
        self.to_vit = CrossAttention(width, num_levels, **attention)
        self.to_cnn = CrossAttention(width, 1, **attention)

    def forward(
        self,
        vit: Tensor,
        vit_shape: tuple[int, int],
        cnn: Tensor,
        cnn_shapes: Shapes,
        blocks: Sequence[Block],
    ) -> tuple[Tensor, Tensor]:
        first_patch = vit.shape[1] - vit_shape[0] * vit_shape[1]
        patches = vit[:, first_patch:]
        patches = patches + self.gamma * self.to_vit(patches, [vit_shape], cnn, cnn_shapes)
        vit = torch.cat([vit[:, :first_patch], patches], dim=1)
        for block in blocks:
            vit = block(vit)
        return vit, cnn + self.to_cnn(cnn, cnn_shapes, vit[:, first_patch:], [vit_shape])


@MODELS.register_module()
class JAMNeck(BaseModule):
    """Interleave the ViT's blocks with attention to and from all CNN levels but the finest.

    Returns the ViT map (B, vit, H/16, W/16) and the fused map (B, out_channels, H/4, W/4).

    Args:
        in_channels: ``dict(vit=width, cnn=[widths of the levels, finest first])``.
        num_rounds: The ViT's blocks are shared evenly between the rounds.
        value_ratio: Below 1, attention samples narrower values, which is cheaper.
        gamma: The starting value of Eq 4's γ.
    """

    def __init__(
        self,
        in_channels: dict[str, Any],
        out_channels: int = 64,
        num_rounds: int = 3,
        num_heads: int = 12,
        num_points: int = 4,
        value_ratio: float = 1,
        gamma: float = 0,
    ) -> None:
        super().__init__()
        self.in_channels = in_channels
        width, (finest, *levels) = in_channels["vit"], in_channels["cnn"]
        if width % num_heads or int(width * value_ratio) % num_heads:
            raise ConfigError(f"JAM's num_heads must divide {width} and {int(width * value_ratio)}")
        # Each projection's bias is its level's learned embedding.
        self.project = nn.ModuleList(nn.Linear(level_width, width) for level_width in levels)
        attention = dict(num_heads=num_heads, num_points=num_points, value_ratio=value_ratio)
        self.rounds = nn.ModuleList(
            JAMRound(width, len(levels), gamma, **attention) for _ in range(num_rounds)
        )
        self.join = PyramidNeck([finest] + [width] * len(levels), out_channels)

    def forward(self, features: DualFeatures) -> tuple[Tensor, Tensor]:
        require_dual_features(features, self)
        features.require_channels(self.in_channels)
        finest, *levels = features.pyramid
        shapes = [(int(level.shape[2]), int(level.shape[3])) for level in levels]
        projected = zip(self.project, levels, strict=True)
        cnn = torch.cat([project(to_tokens(level)) for project, level in projected], dim=1)

        vit = features.tokens
        for jam_round, blocks in zip(self.rounds, self._share(features.blocks), strict=True):
            vit, cnn = jam_round(vit, features.grid_shape, cnn, shapes, blocks)

        per_level = cnn.split([rows * columns for rows, columns in shapes], dim=1)
        (fused,) = self.join([finest, *map(to_maps, per_level, shapes)])
        return to_maps(vit[:, features.num_class_tokens :], features.grid_shape), fused

    def _share(self, blocks: Sequence[Block]) -> list[Sequence[Block]]:
        size, left_over = divmod(len(blocks), len(self.rounds))
        if left_over:
            raise ConfigError(f"JAM's num_rounds must divide the ViT's {len(blocks)} blocks")
        return [blocks[start : start + size] for start in range(0, len(blocks), size)]


class CrossAttention(nn.Module):
    """Apply mmcv's deformable attention from one set of maps to another, without its residual."""

    def __init__(
        self, width: int, num_levels: int, num_heads: int, num_points: int, value_ratio: float
    ) -> None:
        super().__init__()
        self.query_norm = nn.LayerNorm(width)
        self.value_norm = nn.LayerNorm(width)
        self.attention = MultiScaleDeformableAttention(
            width,
            num_heads,
            num_levels,
            num_points,
            dropout=0,
            batch_first=True,
            value_proj_ratio=value_ratio,
        )

    def forward(
        self, query: Tensor, query_shapes: Shapes, value: Tensor, value_shapes: Shapes
    ) -> Tensor:
        """Attend from ``query`` to ``value``, each the (B, N, C) cells of its maps, in order."""
        query, value = self.query_norm(query), self.value_norm(value)
        boxes = _reference_boxes(query_shapes, value_shapes, self.attention.num_points)
        # The op has no bf16, and half precision would round the sampling locations.
        with torch.autocast(query.device.type, enabled=False):
            return self.attention(
                query.float(),
                value=value.float(),
                reference_points=torch.tensor(boxes, device=query.device)[None],
                identity=query.new_zeros(()),
                **self._describe_levels(value, value_shapes),
            )

    def _describe_levels(self, value: Tensor, value_shapes: Shapes) -> dict[str, Any]:
        if not (value.is_cuda and prepare_cuda_op(value.device)):
            # With shapes in NumPy the module's checks stay out of an exported graph.
            return dict(spatial_shapes=np.array(value_shapes))
        self.attention.im2col_step = len(value)  # the op needs a divisor of the batch size
        shapes = torch.tensor(value_shapes, device=value.device)
        sizes = shapes.prod(dim=1)
        return dict(spatial_shapes=shapes, level_start_index=sizes.cumsum(dim=0) - sizes)


def _reference_boxes(query_shapes: Shapes, value_shapes: Shapes, num_points: int) -> np.ndarray:
    """Return (N, levels, 4) boxes around the query cells, of a size that makes offsets cells.

    This equals giving plain points, which mmcv accepts only with the shapes as a tensor.
    """
    centres = np.concatenate(
        [(np.indices(shape).reshape(2, -1).T + 0.5) / shape for shape in query_shapes]
    )
    sizes = 2 * num_points / np.array(value_shapes)
    parts = np.broadcast_arrays(centres[:, None, ::-1], sizes[None, :, ::-1])
    return np.concatenate(parts, axis=2, dtype=np.float32)
