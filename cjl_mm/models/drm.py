"""The direction-sensitive regression module (Eq 6 to 8)."""

import torch
import torch.nn.functional as F
from mmengine.dist import all_reduce
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ConfigError
from cjl_mm.models.losses import OffsetErrors

_WINDOW_SIGMA = 2  # cells; wide enough to see both flanks of a ridge
_MIN_COHERENCE = 0.3  # a straight ridge has 1, its end about 0.6, a round blob 0
_MIN_ENERGY = 1e-6


@MODELS.register_module()
class DRMLoss(nn.Module):
    """Weigh the errors along and across a contour by the inverse of their running energies.

    Args:
        weighting: ``paper`` is |Δ| / (E + ε) with one pair of energies. ``balanced`` keeps a
            pair for each landmark and rescales its two weights to a mean of 1, so that the
            loss does not outgrow the others as errors shrink.
        num_landmarks: Needed by ``balanced``. Our heads fill it in.
        momentum: The share of an energy that a step keeps.
        directional: False is the ablation's control: the errors in x and y share one energy, so
            the loss keeps its 1/E and knows no directions.
    """

    energies: Tensor  # (1 or K, 2): tangent, normal

    def __init__(
        self,
        weighting: str = "paper",
        num_landmarks: int = 1,
        momentum: float = 0.9,
        eps: float = 1e-5,
        loss_weight: float = 1,
        directional: bool = True,
    ) -> None:
        super().__init__()
        if weighting not in ("paper", "balanced"):
            raise ConfigError(f"unknown DRM weighting {weighting!r}; use 'paper' or 'balanced'")
        self.balanced = weighting == "balanced"
        self.momentum = momentum
        self.eps = eps
        self.directional = directional
        self.loss_weight = loss_weight
        self.register_buffer("energies", torch.ones(num_landmarks if self.balanced else 1, 2))

    def set_schema(self, schema: Schema) -> None:
        """Keep a pair of energies for each landmark, if the weighting is ``balanced``."""
        if self.balanced:
            self.energies = torch.ones(len(schema), 2)

    def forward(self, cells: OffsetErrors, normals: Tensor, *_: object) -> Tensor:
        """Return the loss. ``normals`` is (B, K, 2), and zero for a landmark with no direction."""
        if not isinstance(cells, OffsetErrors):
            raise ConfigError(
                "DRMLoss weighs offsets by contours, which a stock head lacks; make it the "
                "loss_offset of a CJLHead"
            )
        if not self.directional:
            normals = F.pad(torch.ones_like(normals[..., :1]), (1, 0))  # straight down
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
        if not self.directional:
            current = current.mean(dim=1, keepdim=True)
        updated = self.momentum * self.energies + (1 - self.momentum) * current
        # Not finite: no cell had a direction, or the step overflowed under AMP.
        self.energies.copy_(torch.where(updated.isfinite(), updated, self.energies))


def contour_normals(maps: Tensor, points: Tensor) -> Tensor:
    """Return the (B, K, 2) unit normals of (B, K, H, W) maps at (B, K, 2) points in cells.

    A normal is zero where the map has no clear direction. The gradient itself vanishes on a
    ridge and flips across it, so the normal is the main axis of the structure tensor.
    """
    dx, dy = _sobel(maps)
    rows, columns = (
        _gaussian(torch.arange(size, device=maps.device) - points[..., axis, None])
        for size, axis in ((maps.shape[2], 1), (maps.shape[3], 0))
    )
    window = rows[..., :, None] * columns[..., None, :]
    xx, yy, xy = ((window * product).sum(dim=(2, 3)) for product in (dx * dx, dy * dy, dx * dy))

    energy = xx + yy
    anisotropy = torch.hypot(xx - yy, 2 * xy).detach()
    clear = (energy > _MIN_ENERGY) & (anisotropy > _MIN_COHERENCE * energy)
    # atan2(0, 0) has no gradient, so unclear points get a harmless stand-in.
    angle = torch.atan2(torch.where(clear, 2 * xy, 0), torch.where(clear, xx - yy, 1)) / 2
    return torch.stack([angle.cos(), angle.sin()], dim=-1) * clear[..., None]


def _sobel(maps: Tensor) -> tuple[Tensor, Tensor]:
    padded = F.pad(maps, (1, 1, 1, 1), mode="replicate")
    along_x = padded[..., :, 2:] - padded[..., :, :-2]
    along_y = padded[..., 2:, :] - padded[..., :-2, :]
    return (
        (along_x[..., :-2, :] + 2 * along_x[..., 1:-1, :] + along_x[..., 2:, :]) / 8,
        (along_y[..., :, :-2] + 2 * along_y[..., :, 1:-1] + along_y[..., :, 2:]) / 8,
    )


def _gaussian(distance: Tensor) -> Tensor:
    # The clamp avoids denormal numbers, on which CPUs are very slow.
    return torch.exp((-distance.square() / (2 * _WINDOW_SIGMA**2)).clamp(min=-20))
