"""Find landmarks on films with a model folder. Only the optional torch runtime needs torch."""

import os

# ONNX Runtime reads this as it is imported. Otherwise it stores a device id and reports its use.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from cjl_mm.inference.adaptation import Adaptation, adapt
from cjl_mm.inference.batch import open_batch, predict_files
from cjl_mm.inference.detector import Detector
from cjl_mm.inference.locator import Location, Locator
from cjl_mm.inference.runtime import OnnxRuntime, Runtime

__all__ = [
    "Adaptation",
    "Detector",
    "Location",
    "Locator",
    "OnnxRuntime",
    "Runtime",
    "adapt",
    "open_batch",
    "predict_files",
]
