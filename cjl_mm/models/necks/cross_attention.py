"""The attention between the ViT and the CNN, which is a term of the paper's Eq 4 and Eq 5."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmcv.ops import MultiScaleDeformableAttention
from torch import Tensor, nn

from cjl_mm.compat.cuda_op import prepare_cuda_op

Shapes = Sequence[tuple[int, int]]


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
