"""Let MMPose's own losses serve in a head that predicts heatmaps and offsets."""

from typing import Any

import torch
from mmpose.models.losses import BCELoss
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ConfigError
from cjl_mm.models.losses.offset_errors import OffsetErrors


def build_heatmap_loss(config: dict[str, Any], schema: Schema) -> Any:
    """Build a head's ``loss_heatmap``, which also turns its maps into probabilities."""
    loss = _build(config, schema)
    if hasattr(loss, "probabilities"):
        return loss
    if not _is_stock(loss):
        raise ConfigError(
            f"{type(loss).__name__} is not a heatmap loss, as it has no method `probabilities`; "
            "see docs/extending.md"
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
