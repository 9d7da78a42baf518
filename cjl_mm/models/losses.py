"""The losses on heatmaps and on offsets (Eq 9). DRM has a module of its own."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from mmpose.models.losses import BCELoss
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ConfigError


@MODELS.register_module()
class LogisticHeatmapLoss(nn.Module):
    """Average the logistic loss over the cells of the labelled landmarks' heatmaps."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def probabilities(self, logits: Tensor) -> Tensor:
        """Turn the head's maps into the weights with which their cells vote."""
        return logits.float().sigmoid()

    def forward(self, logits: Tensor, heatmaps: Tensor, weights: Tensor) -> Tensor:
        """Return the loss of (B, K, H, W) logits and targets, with (B, K) landmark weights."""
        per_cell = F.binary_cross_entropy_with_logits(logits.float(), heatmaps, reduction="none")
        per_map = per_cell.mean(dim=(2, 3))
        return self.loss_weight * (per_map * weights).sum() / self._divisor(heatmaps, weights)

    def _divisor(self, heatmaps: Tensor, weights: Tensor) -> Tensor:
        return weights.sum().clamp(min=1)


@MODELS.register_module()
class DiscLogisticLoss(LogisticHeatmapLoss):
    """Divide the heatmaps' logistic losses by the number of cells in the discs, not in the maps.

    That makes it about a hundred times the plain mean, and a match for the offset loss.

    Args:
        initial_logit: The head starts its heatmaps at this logit. The default is a probability
            of 1 %, which is a disc's share of the paper's input.
    """

    def __init__(self, loss_weight: float = 1, initial_logit: float = -4.6) -> None:
        super().__init__(loss_weight)
        self.initial_logit = initial_logit

    def _divisor(self, heatmaps: Tensor, weights: Tensor) -> Tensor:
        disc_cells = (weights * heatmaps.sum(dim=(2, 3))).sum()
        return disc_cells.clamp(min=1) / heatmaps.shape[2:].numel()


@MODELS.register_module()
class SoftmaxHeatmapLoss(nn.Module):
    """Take the cross-entropy of a softmax over each map and its target, scaled to sum to 1.

    Unlike the logistic loss it is not dominated by the background, so it learns much sooner.
    """

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def probabilities(self, logits: Tensor) -> Tensor:
        """Turn the head's maps into the weights with which their cells vote."""
        return logits.float().flatten(2).softmax(dim=2).view_as(logits)

    def forward(self, logits: Tensor, heatmaps: Tensor, weights: Tensor) -> Tensor:
        """Return the loss of (B, K, H, W) logits and targets, with (B, K) landmark weights."""
        targets = heatmaps.flatten(2)
        per_map = -(targets * logits.float().flatten(2).log_softmax(dim=2)).sum(dim=2)
        per_map = per_map / targets.sum(dim=2).clamp(min=1e-6)
        return self.loss_weight * (per_map * weights).sum() / weights.sum().clamp(min=1)


@MODELS.register_module()
class ContourMSELoss(nn.Module):
    """Average the squared error of the contour maps over the cells whose target is known."""

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, predicted: Tensor, target: Tensor, weights: Tensor) -> Tensor:
        """Return the loss of maps, targets and a mask, which are all (B, C, H, W)."""
        squared = (predicted.float() - target).square()
        divisor = self._divisor(target, weights).clamp(min=1)
        return self.loss_weight * (squared * weights).sum() / divisor

    def _divisor(self, target: Tensor, weights: Tensor) -> Tensor:
        return weights.sum()


@MODELS.register_module()
class RidgeMSELoss(ContourMSELoss):
    """Divide the contour maps' squared errors by the sum of the target, not by the cells.

    A ridge is equally wide in an input of any size, so its share of the cells, and with it the
    plain mean, halves when the input's sides double. This loss does not depend on the size.
    """

    def _divisor(self, target: Tensor, weights: Tensor) -> Tensor:
        return (weights * target).sum()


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
