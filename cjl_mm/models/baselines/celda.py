"""The head of CeLDA, after Wu et al., MICCAI 2024."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.dist import all_reduce
from mmpose.registry import MODELS
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.models.baselines.gaussian_head import GaussianHead, masked_mean
from cjl_mm.models.layers import resize

_PEAK = 100  # of a target
_MASKED_SHARE = 0.7


@MODELS.register_module()
class CeLDAHead(GaussianHead):
    """Find each landmark where the features are most like its prototype, their mean around it.

    Args:
        in_channels: The widths of the last feature maps, which are joined. The last is the finest.
        out_channels: The number of landmarks.
        decoder: A heatmap codec of the finest map's size.
        momentum: The share of a running prototype that a step keeps.
        agreement_weight: The weight of the differences between the films' prototypes in a batch.
        relation_weight: The weight of the error in restoring masked prototypes from the others.
    """

    prototypes: Tensor
    started: Tensor  # 1 for each landmark whose prototype comes from a film

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: int,
        decoder: dict[str, Any],
        momentum: float = 0.99,
        agreement_weight: float = 1,
        relation_weight: float = 3,
    ) -> None:
        super().__init__(out_channels, decoder)
        self.in_channels = list(in_channels)
        self.momentum = momentum
        self.agreement_weight = agreement_weight
        self.relation_weight = relation_weight
        width = sum(in_channels)
        self.register_buffer("prototypes", torch.eye(out_channels, width))
        self.register_buffer("started", torch.zeros(out_channels, 1))
        self.embed_position = nn.Sequential(nn.Linear(2, width), nn.ReLU(), nn.Linear(width, width))
        layer = nn.TransformerEncoderLayer(width, 8, 2 * width, dropout=0, batch_first=True)
        self.restore = nn.TransformerEncoder(layer, num_layers=2)

    def forward(self, feats: Sequence[Tensor]) -> Tensor:
        # Resizing is linear, so it may follow the product, when there are far fewer channels.
        parts = zip(
            self._levels(feats), self.prototypes.split(self.in_channels, dim=1), strict=True
        )
        products = [F.conv2d(maps, part[..., None, None]) for maps, part in parts]
        return sum((resize(coarse, feats[-1].shape[2:]) for coarse in products[:-1]), products[-1])

    def loss(
        self,
        feats: Sequence[Tensor],
        batch_data_samples: list[PoseDataSample],
        train_cfg: dict[str, Any] | None = None,
    ) -> dict[str, Tensor]:
        """Return the squared errors of the heatmaps, between prototypes, and of restored ones."""
        targets, weights = self._targets(batch_data_samples)
        own = torch.cat([_mean_under(targets, maps) for maps in self._levels(feats)], dim=2).float()
        if self.training:
            self._update_prototypes(own.detach(), weights)
        errors = (self(feats).float() - _PEAK * targets).square().mean(dim=(2, 3))

        differences = (own[:, None] - own).square().mean(dim=3)
        others = 1 - torch.eye(len(own), device=own.device)[..., None]
        agreement = masked_mean(differences, others * weights[:, None] * weights)

        masked = (torch.rand_like(weights) < _MASKED_SHARE).float()
        positions = _mean_under(targets, _coordinates(targets))
        restored = self.restore(own * (1 - masked[..., None]) + self.embed_position(positions))
        relation = masked_mean((restored - own).square().mean(dim=2), masked * weights)
        return dict(
            loss_heatmap=masked_mean(errors, weights),
            loss_agreement=self.agreement_weight * agreement,
            loss_relation=self.relation_weight * relation,
        )

    def _levels(self, feats: Sequence[Tensor]) -> Sequence[Tensor]:
        # Rectified features are all alike at first, and a short schedule never separates them.
        levels = feats[-len(self.in_channels) :]
        return [maps - maps.mean(dim=(2, 3), keepdim=True) for maps in levels]

    def _update_prototypes(self, own: Tensor, weights: Tensor) -> None:
        sums = (torch.cat([own, torch.ones_like(own[..., :1])], dim=2) * weights[..., None]).sum(0)
        all_reduce(sums)
        current = sums[:, :-1] / sums[:, -1:]
        kept = self.momentum * self.started
        updated = kept * self.prototypes + (1 - kept) * current
        # Not finite: no film has the label, or the step overflowed under AMP.
        self.prototypes.copy_(torch.where(updated.isfinite(), updated, self.prototypes))
        self.started.masked_fill_(updated.isfinite().all(dim=1, keepdim=True), 1)


def _mean_under(targets: Tensor, maps: Tensor) -> Tensor:
    """Return the (B, K, C) means of (B, C, H, W) maps, weighted by each target heatmap."""
    weights = F.adaptive_avg_pool2d(targets, (maps.shape[2], maps.shape[3])).flatten(2)
    return F.normalize(weights, p=1, dim=2) @ maps.flatten(2).transpose(1, 2)


def _coordinates(like: Tensor) -> Tensor:
    """Return (1, 2, H, W) maps of x and y, from -1 to 1."""
    y, x = (torch.linspace(-1, 1, side, device=like.device) for side in like.shape[2:])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))[None]
