"""A model as a folder stores it: its config as plain data, and its stages as plain modules."""

from collections.abc import Mapping
from typing import Any

import torch
from mmengine import ConfigDict, DefaultScope
from mmpose.registry import MODELS
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.models.cjl_head import VisibilityHead
from cjl_mm.models.two_stage import TwoStageEstimator
from cjl_mm.models.voting_head import VotingHead

# Settings that make a component read other files or import other packages.
_NOT_STORED = ("init_cfg", "pretrained", "checkpoint_path", "metainfo", "_scope_")

_MIN_VARIANCE = 0.25  # px²; votes that all agree must not promise an exact point


def to_plain(config: Any, schema: Schema | None = None) -> Any:
    """Return what shapes a network as plain data, with each ``schema`` set to the one given."""
    if isinstance(config, Mapping):
        name = config.get("type", "")
        # MMEngine would import and call any dotted name.
        if not isinstance(name, str) or "." in name:
            raise ModelError(f"{name!r} is not a registered name; use one as the component's type")
        plain = {
            key: to_plain(member, schema)
            for key, member in config.items()
            if key not in _NOT_STORED
        }
        return {**plain, "schema": schema and schema.to_dict()} if "schema" in plain else plain
    return (
        [to_plain(member, schema) for member in config]
        if isinstance(config, list | tuple)
        else config
    )


def build_model(architecture: Mapping[str, Any], schema: Schema) -> Any:
    """Build a model from its config or its ``to_plain`` form, ready to predict."""
    with DefaultScope.overwrite_default_scope("mmpose"):
        return MODELS.build(ConfigDict(to_plain(architecture, schema))).eval()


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
