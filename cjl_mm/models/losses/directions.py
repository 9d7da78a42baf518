"""The direction of a predicted contour at a landmark (Eq 6)."""

import torch
import torch.nn.functional as F
from torch import Tensor

_WINDOW_SIGMA = 2  # cells; wide enough to see both flanks of a ridge
_MIN_COHERENCE = 0.3  # a straight ridge has 1, its end about 0.6, a round blob 0
_MIN_ENERGY = 1e-6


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
