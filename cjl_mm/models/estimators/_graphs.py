"""An estimator's stages as plain modules from a tensor to (points, covariances)."""

from typing import Any

import torch
from torch import Tensor, nn

from cjl_mm.exceptions import ConfigError
from cjl_mm.models.estimators.two_stage import TwoStageEstimator
from cjl_mm.models.heads._visibility_head import VisibilityHead
from cjl_mm.models.heads.voting_head import VotingHead

_MIN_VARIANCE = 0.25  # px²; votes that all agree must not promise an exact point


class FirstStageGraph(nn.Module):
    """Map one standardised view to its (K, 2) points and (K, 2, 2) covariances.

    With a ``VisibilityHead`` a third output holds the (K,) probabilities that they are seen.
    """

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        if not isinstance(getattr(self._stage(), "head", None), VotingHead):
            raise ConfigError(
                "only a CJLHead or an AFPFHead can be exported; score other models with test.py"
            )

    @property
    def tells_seen(self) -> bool:
        """Whether there is a third output."""
        return isinstance(self._stage().head, VisibilityHead)

    def forward(self, view: Tensor) -> tuple[Tensor, ...]:
        stage = self._stage()
        points, _, scatter = stage.head.locate(maps := stage.head(stage.extract_feat(view)))
        outputs = points[0], scatter[0] + _MIN_VARIANCE * torch.eye(2, device=view.device)
        return (*outputs, stage.head.seen_logits(maps)[0].sigmoid()) if self.tells_seen else outputs

    def _stage(self) -> Any:
        return self.model.first_stage if isinstance(self.model, TwoStageEstimator) else self.model


class RefinerGraph(nn.Module):
    """Map a standardised patch for each landmark to (K, 2) points and (K, 2, 2) covariances."""

    def __init__(self, model: TwoStageEstimator) -> None:
        super().__init__()
        self.model = model

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        return self.model.refiner(patches, torch.arange(len(patches), device=patches.device))
