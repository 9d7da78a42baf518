"""Tell a neck or a head the widths of the feature maps that it will get.

MMPose's estimator builds its backbone, neck and head in turn, and tells none of them about the
others. So our parts state their ``out_widths``, and the next part asks the estimator that is
building it. Outside that constructor no widths are known.
"""

from contextvars import ContextVar
from functools import wraps
from typing import Any

from mmpose.models.pose_estimators.base import BasePoseEstimator
from torch import nn

from cjl_mm.exceptions import ConfigError

_FUSED_WIDTH = 64  # of the map that a neck returns, unless it says otherwise

_under_construction: ContextVar[nn.Module | None] = ContextVar("estimator", default=None)
_build_estimator = BasePoseEstimator.__init__


@wraps(_build_estimator)
def _build_and_expose(estimator: nn.Module, *args: Any, **kwargs: Any) -> None:
    token = _under_construction.set(estimator)
    try:
        _build_estimator(estimator, *args, **kwargs)
    finally:
        _under_construction.reset(token)


BasePoseEstimator.__init__ = _build_and_expose


def widths_of(backbone: nn.Module | None) -> Any:
    """Return a backbone's ``out_widths``, or those of the last of our parts that it wraps."""
    if (widths := _stated_by(backbone)) is None:
        raise ConfigError(
            "the widths of this backbone are unknown; state the `in_channels` after it"
        )
    return widths


def backbone_widths() -> Any:
    """Return the widths of the model's backbone, for the constructor of its neck or head.

    They are a list for a pyramid, finest first, and ``dict(vit=, cnn=)`` for a ``DualBackbone``.
    """
    return widths_of(_built("backbone"))


def follows_both_branches() -> bool:
    """Tell whether the model's backbone is a ``DualBackbone``."""
    return isinstance(_stated_by(_built("backbone")), dict)


def neck_widths() -> list[int]:
    """Return the widths of the maps that the model's head will get."""
    neck = _built("neck")
    if follows_both_branches():
        # A user's neck may state nothing, and then returns the ViT's map and the fused one.
        return getattr(neck, "out_widths", [backbone_widths()["vit"], _FUSED_WIDTH])
    return _stated_by(neck) or backbone_widths()


def _built(name: str) -> nn.Module | None:
    return getattr(_under_construction.get(), name, None)


def _stated_by(part: nn.Module | None) -> Any:
    if part is None or hasattr(part, "out_widths"):
        return getattr(part, "out_widths", None)
    return next(filter(None, map(_stated_by, reversed([*part.children()]))), None)
