"""From heatmaps and offsets to points, in one vectorised and exportable step."""

from typing import NamedTuple

from torch import Tensor


class Votes(NamedTuple):
    """The outcome for (B, K) landmarks, in input pixels."""

    points: Tensor  # (B, K, 2)
    scores: Tensor  # (B, K): the share of the heatmap that took part in the vote
    covariances: Tensor  # (B, K, 2, 2): the scatter of the votes


def vote(heatmaps: Tensor, offsets: Tensor, centres: Tensor, radius: float) -> Votes:
    """Let the cells about ``radius`` around where the strongest one points vote by probability.

    Args:
        heatmaps: (B, K, H, W) probabilities.
        offsets: (B, K, 2, H, W) from each cell to the landmark, in radii.
        centres: (2, H, W) positions of the cells.
    """
    heatmaps, centres = heatmaps.float().flatten(2), centres.flatten(1)
    votes = centres + radius * offsets.float().flatten(3)
    peak = heatmaps.argmax(dim=2)[..., None, None].expand(-1, -1, 2, 1)
    squared_radii = (centres - votes.gather(3, peak)).square().sum(dim=2) / radius**2
    # Weights fade out beyond the radius, or rounding could move a whole cell into the vote.
    # The floors keep a vote defined where the peak points off the map.
    weights = heatmaps * (3 - 2 * squared_radii).clamp(1e-12, 1.0) + 1e-30
    total = weights.sum(dim=2)
    weights = (weights / total[..., None])[:, :, None]
    points = (weights * votes).sum(dim=3)
    scatter = votes - points[..., None]
    covariances = (weights * scatter) @ scatter.transpose(2, 3)
    return Votes(points, total / heatmaps.sum(dim=2).clamp(min=1e-12), covariances)
