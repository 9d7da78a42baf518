"""Keep a stock ``data_preprocessor`` from normalising views that are already standardised.

Its ImageNet statistics would leave them a standard deviation of 0.017. This stays as long as
``PackFilm`` standardises.
"""

from typing import Any

import torch
from mmengine.model import ImgDataPreprocessor

# In the state dict of a network that has learned on views normalised twice, and so needs them.
NORMALISES_TWICE = "normalises_twice"

_plain_forward = ImgDataPreprocessor.forward


def normalise_views_once() -> None:
    """Make ``ImgDataPreprocessor`` and its subclasses only pad and stack standardised views."""
    ImgDataPreprocessor.forward = _forward
    ImgDataPreprocessor._load_from_state_dict = _load_from_state_dict
    ImgDataPreprocessor._save_to_state_dict = _save_to_state_dict


def _forward(self: Any, data: dict[str, Any], training: bool = False) -> Any:
    first_sample = next(iter(data.get("data_samples") or ()), None)
    if getattr(self, NORMALISES_TWICE, False) or not getattr(first_sample, "standardised", False):
        return _plain_forward(self, data, training)
    settings = self._enable_normalize, self._channel_conversion
    self._enable_normalize = self._channel_conversion = False
    try:
        return _plain_forward(self, data, training)
    finally:
        self._enable_normalize, self._channel_conversion = settings


def _load_from_state_dict(self: Any, state: dict[str, Any], prefix: str, *args: Any) -> None:
    if state.pop(prefix + NORMALISES_TWICE, False):
        setattr(self, NORMALISES_TWICE, True)
    super(ImgDataPreprocessor, self)._load_from_state_dict(state, prefix, *args)


def _save_to_state_dict(self: Any, state: dict[str, Any], prefix: str, keep_vars: bool) -> None:
    super(ImgDataPreprocessor, self)._save_to_state_dict(state, prefix, keep_vars)
    if getattr(self, NORMALISES_TWICE, False):
        state[prefix + NORMALISES_TWICE] = torch.tensor(True)
