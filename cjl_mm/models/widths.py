"""Pass the widths of feature maps from a backbone to the neck and the head that follow it.

MMPose's estimator builds these three one after the other, and tells none of them about the others.
So each part announces what it returns, and the next one asks for that where its config is silent.
"""

from contextvars import ContextVar
from typing import Any

from cjl_mm.exceptions import ConfigError

_FUSED_WIDTH = 64  # of the map that a neck returns, unless it says otherwise

_announced: ContextVar[Any] = ContextVar("widths", default=None)


def announce(widths: list[int] | dict[str, Any] | None) -> None:
    """State the widths of the maps that the part under construction returns."""
    _announced.set(widths)


def backbone_widths() -> Any:
    """Return the widths of the backbone that was just built, for a neck's constructor.

    They are a list for a pyramid, finest first, and ``dict(vit=, cnn=)`` for a ``DualBackbone``.
    """
    if (widths := _announced.get()) is None:
        raise ConfigError(
            "the widths of this backbone are unknown; state the `in_channels` after it"
        )
    return widths


def follows_both_branches() -> bool:
    """Tell whether a ``DualBackbone`` still waits for its neck."""
    return isinstance(_announced.get(), dict)


def neck_widths() -> list[int]:
    """Return the widths of the maps that a head will get."""
    widths = backbone_widths()
    # A user's neck announces nothing, and returns the ViT's map and the fused one.
    return [widths["vit"], _FUSED_WIDTH] if isinstance(widths, dict) else widths
