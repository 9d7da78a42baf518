"""Turn a checkpoint into a model folder, which runs without torch."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.export._checkpoint_export import export

__all__ = ["export"]
