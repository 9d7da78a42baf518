"""Turn a checkpoint into a model folder, which runs without torch."""

import cjl_mm.compat
import cjl_mm.inference  # noqa: F401  # it must be the first to import ONNX Runtime
from cjl_mm.export.folder import export

__all__ = ["export"]
