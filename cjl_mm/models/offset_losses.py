"""What an offset loss is given, the plain L1 loss, and adapters for MMPose's own losses."""

from dataclasses import dataclass
from typing import Any

import torch
from mmpose.models.losses import BCELoss
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ConfigError


@dataclass(frozen=True)
class OffsetErrors:
    """The offset errors of the N cells of a batch that lie inside a labelled landmark's disc.

    Args:
        errors: The (N, 2) predicted minus true offsets, in disc radii.
        weights: The (N,) heatmap targets at the cells.
        films: Which film of the batch each cell belongs to.
        landmarks: Which landmark each cell belongs to.
    """

    errors: Tensor
    weights: Tensor
    films: Tensor
    landmarks: Tensor

    @classmethod
    def in_discs(cls, offsets: Tensor, target_offsets: Tensor, heatmaps: Tensor) -> "OffsetErrors":
        """Gather them from (B, K, 2, H, W) offsets and the (B, K, H, W) target heatmaps."""
        films, landmarks, rows, columns = heatmaps.nonzero(as_tuple=True)
        cells = (films, landmarks, slice(None), rows, columns)
        errors = offsets[cells].float() - target_offsets[cells]
        return cls(errors, heatmaps[films, landmarks, rows, columns], films, landmarks)

    def mean(self, per_cell: Tensor) -> Tensor:
        """Average an (N,) value of the cells by their weights."""
        return (self.weights * per_cell).sum() / self.weights.sum().clamp(min=1e-6)


@MODELS.register_module()
class OffsetL1Loss(nn.Module):
    """Average the offsets' absolute errors, in x plus in y, over the discs."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, cells: OffsetErrors, normals: Tensor) -> Tensor:
        return self.loss_weight * cells.mean(cells.errors.abs().sum(dim=1))


def build_heatmap_loss(config: dict[str, Any], schema: Schema) -> Any:
    """Build a head's ``loss_heatmap``, which also turns its maps into probabilities."""
    loss = _build(config, schema)
    if hasattr(loss, "probabilities"):
        return loss
    if not _is_stock(loss):
        raise ConfigError(
            f"{type(loss).__name__} is not a heatmap loss, as it has no method `probabilities`; "
            "see docs/guide/extending.md"
        )
    return _StockHeatmapLoss(loss)


def build_offset_loss(config: dict[str, Any], schema: Schema) -> Any:
    """Build a head's ``loss_offset``."""
    loss = _build(config, schema)
    return _StockOffsetLoss(loss) if _is_stock(loss) else loss


def _build(config: dict[str, Any], schema: Schema) -> Any:
    loss = MODELS.build(config)
    if hasattr(loss, "set_schema"):
        loss.set_schema(schema)
    return loss


def _is_stock(loss: nn.Module) -> bool:
    # A subclass that writes its own forward() follows our interface.
    return loss.forward.__module__.startswith("mmpose.")


class _StockHeatmapLoss(nn.Module):
    def __init__(self, loss: nn.Module) -> None:
        super().__init__()
        self.stock = loss

    def probabilities(self, logits: Tensor) -> Tensor:
        # All but the logistic loss regress the maps themselves.
        is_logistic = isinstance(self.stock, BCELoss)
        return logits.float().sigmoid() if is_logistic else logits.float().clamp(min=0)

    def forward(self, logits: Tensor, heatmaps: Tensor, weights: Tensor) -> Tensor:
        labelled = weights > 0  # a stock loss ignores the weights unless it is told otherwise
        if not labelled.any():
            return logits.sum() * 0
        maps, targets = logits[labelled][None].float(), heatmaps[labelled][None]
        return self.stock(maps, targets, weights[labelled][None, :, None, None].expand_as(maps))


class _StockOffsetLoss(nn.Module):
    def __init__(self, loss: nn.Module) -> None:
        super().__init__()
        self.stock = loss

    def forward(self, cells: OffsetErrors, normals: Tensor) -> Tensor:
        if not len(cells.errors):
            return cells.errors.sum()
        # It takes the N cells for the N keypoints of one instance, whose targets are zero.
        errors = cells.errors[None]
        weights = cells.weights[None, :, None].expand_as(errors)
        return self.stock(errors, torch.zeros_like(errors), weights)
