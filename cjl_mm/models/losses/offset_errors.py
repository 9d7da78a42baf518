"""What an offset loss is given."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class OffsetErrors:
    """The N cells of a batch that lie inside a labelled landmark's disc."""

    errors: Tensor  # (N, 2): predicted minus true offset, in disc radii
    weights: Tensor  # (N,): the heatmap target at the cell
    films: Tensor  # (N,): which film of the batch the cell belongs to
    landmarks: Tensor  # (N,): and which landmark

    @classmethod
    def in_discs(cls, offsets: Tensor, target_offsets: Tensor, heatmaps: Tensor) -> "OffsetErrors":
        """From (B, K, 2, H, W) offsets and the (B, K, H, W) target heatmaps."""
        films, landmarks, rows, columns = heatmaps.nonzero(as_tuple=True)
        cells = (films, landmarks, slice(None), rows, columns)
        errors = offsets[cells].float() - target_offsets[cells]
        return cls(errors, heatmaps[films, landmarks, rows, columns], films, landmarks)

    def mean(self, per_cell: Tensor) -> Tensor:
        return (self.weights * per_cell).sum() / self.weights.sum().clamp(min=1e-6)
