"""Tell whether stored predictions or checkpoints were made with a config's settings."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from mmengine import Config

from cjl_mm.models import settings_for

# The keys of a config that predictions depend on.
_SETTINGS = (
    "model",
    "load_from",
    "train_dataloader",
    "test_dataloader",
    "train_cfg",
    "optim_wrapper",
    "param_scheduler",
    "custom_hooks",
    "randomness",
)


def settings_digest(cfg: Config) -> str:
    """Return a digest of the settings that predictions depend on."""
    settings = {key: _as_applied(cfg.get(key)) for key in _SETTINGS}
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()


def _as_applied(node: Any) -> Any:
    """Give configs that build the same model one spelling."""
    if not isinstance(node, Mapping):
        return node
    part = {key: _as_applied(value) for key, value in node.items()}
    if part.get("type") == "TwoStageEstimator" and not part.get("backbone"):
        part.pop("backbone", None)
    if "only_for" in part:
        part = {**settings_for(part["model_name"], part.pop("only_for")), **part}
    return part
