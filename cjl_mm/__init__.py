"""Cephalometric landmarks on lateral skull X-rays, by contour-aware joint learning."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cjl_mm.inference.detector import Detector

__all__ = ["Detector"]
__version__ = "0.2.0"

# ONNX Runtime reads this as it is imported. Otherwise it stores a device id and reports its use.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # On demand, so that `import cjl_mm` stays light.
    if name == "Detector":
        from cjl_mm.inference.detector import Detector

        return Detector
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
