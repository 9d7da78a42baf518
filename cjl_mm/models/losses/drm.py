"""The direction-sensitive regression module (Eq 7 and 8)."""

import torch
from mmengine.dist import all_reduce
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ConfigError
from cjl_mm.models.losses.offset_errors import OffsetErrors


@MODELS.register_module()
class DRMLoss(nn.Module):
    """Weigh the errors along and across a contour by the inverse of their running energies.

    Args:
        weighting: ``paper`` is |Δ| / (E + ε) with one pair of energies. ``balanced`` keeps a
            pair for each landmark and rescales its two weights to a mean of 1, so that the
            loss does not outgrow the others as errors shrink.
        num_landmarks: Needed by ``balanced``. Our heads fill it in.
        momentum: The share of an energy that a step keeps.
    """

    energies: Tensor  # (1 or K, 2): tangent, normal

    def __init__(
        self,
        weighting: str = "paper",
        num_landmarks: int = 1,
        momentum: float = 0.9,
        eps: float = 1e-5,
        loss_weight: float = 1,
    ) -> None:
        super().__init__()
        if weighting not in ("paper", "balanced"):
            raise ConfigError(f"unknown DRM weighting {weighting!r}; use 'paper' or 'balanced'")
        self.balanced = weighting == "balanced"
        self.momentum = momentum
        self.eps = eps
        self.loss_weight = loss_weight
        self.register_buffer("energies", torch.ones(num_landmarks if self.balanced else 1, 2))

    def set_schema(self, schema: Schema) -> None:
        """Keep a pair of energies for each landmark, if the weighting is ``balanced``."""
        if self.balanced:
            self.energies = torch.ones(len(schema), 2)

    def forward(self, cells: OffsetErrors, normals: Tensor) -> Tensor:
        """Return the loss. ``normals`` is (B, K, 2), and zero for a landmark with no direction."""
        normal = normals[cells.films, cells.landmarks]
        tangent = torch.stack([-normal[:, 1], normal[:, 0]], dim=1)
        deltas = torch.stack(
            [(cells.errors * axis).sum(dim=1) for axis in (tangent, normal)], dim=1
        )
        directed = normal.ne(0).any(dim=1)
        rows = cells.landmarks if self.balanced else torch.zeros_like(cells.landmarks)
        if self.training:
            self._update_energies(deltas.detach(), cells.weights * directed, rows)

        weights = 1 / (self.energies + self.eps)
        if self.balanced:
            weights = weights / weights.mean(dim=1, keepdim=True)
        weights = weights[rows]
        # The mean weight keeps landmarks without a direction on the scale of the others.
        isotropic = weights.mean(dim=1) * torch.linalg.vector_norm(cells.errors, dim=1)
        per_cell = torch.where(directed, (weights * deltas.abs()).sum(dim=1), isotropic)
        return self.loss_weight * cells.mean(per_cell)

    def _update_energies(self, deltas: Tensor, weights: Tensor, rows: Tensor) -> None:
        terms = torch.cat([deltas.square() * weights[:, None], weights[:, None]], dim=1)
        sums = terms.new_zeros(len(self.energies), 3).index_add_(0, rows, terms)
        all_reduce(sums)
        current = sums[:, :2] / sums[:, 2:]
        updated = self.momentum * self.energies + (1 - self.momentum) * current
        # Not finite: no cell had a direction, or the step overflowed under AMP.
        self.energies.copy_(torch.where(updated.isfinite(), updated, self.energies))
