"""Let MMEngine's checkpoints load while torch's ``weights_only`` check stays on.

This can go when MMEngine stores its log history as plain data.
"""

from typing import Any

import numpy as np
import torch
from mmengine.logging import HistoryBuffer

_STATISTICS = ("min", "max", "mean", "current")


def allow_mmengine_checkpoints() -> None:
    """Add the few types that MMEngine pickles to those that torch may load."""
    rebuild_array: Any = np.empty(0).__reduce__()[0]
    rebuild_scalar: Any = np.float64().__reduce__()[0]
    number_types = (np.bool_, np.uint8, np.int32, np.int64, np.float32, np.float64)
    torch.serialization.add_safe_globals(
        [
            HistoryBuffer,
            (_history_statistic, "builtins.getattr"),
            np.ndarray,
            np.dtype,
            *(type(np.dtype(number_type)) for number_type in number_types),
            # NumPy 1 and 2 pickle these under different module names.
            *(
                (function, f"numpy.{core}.multiarray.{function.__name__}")
                for function in (rebuild_array, rebuild_scalar)
                for core in ("core", "_core")
            ),
        ]
    )


def _history_statistic(owner: object, name: str) -> Any:
    """Stand in for ``getattr``, which would let a checkpoint reach any code."""
    if owner is not HistoryBuffer or name not in _STATISTICS:
        raise TypeError(f"a checkpoint may not look up {name!r} on {owner!r}")
    return getattr(HistoryBuffer, name)
