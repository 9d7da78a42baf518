"""Fit a config to the run that wrote a checkpoint, where the two may rightly differ."""

import re
from collections.abc import Mapping
from typing import Any

from mmengine import Config

from cjl_mm.engine._config_parts import parts
from cjl_mm.engine._input_size import follow_size

_CONTEXT = "context_side"
_SET_CONTEXT = re.compile(rf"{_CONTEXT}\W+\d")  # in a config's text, which is never run


def follow_checkpoint(cfg: Config, meta: Mapping[str, Any]) -> None:
    """Give a config the ``--input-size`` of a checkpoint's run, and only the patches that it knew.

    A refiner that never learned wide patches would misread them, so it gets none.
    """
    follow_size(cfg, meta)
    if "cfg" in meta and not _SET_CONTEXT.search(meta["cfg"]):
        for part in parts([cfg[key] for key in cfg]):
            part.pop(_CONTEXT, None)
