"""What an offset loss is given."""

from dataclasses import dataclass

from torch import Tensor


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
