"""Find landmarks on films with a model folder. Only the optional torch runtime needs torch."""

from cjl_mm.inference._adaptation import Adaptation, adapt
from cjl_mm.inference.batch import gather_films, open_batch, predict_files
from cjl_mm.inference.detector import Detector
from cjl_mm.inference.locator import Finding, Location, Locator
from cjl_mm.inference.onnx_runtime import OnnxRuntime
from cjl_mm.inference.runtime import Runtime

__all__ = [
    "Adaptation",
    "Detector",
    "Finding",
    "Location",
    "Locator",
    "OnnxRuntime",
    "Runtime",
    "adapt",
    "gather_films",
    "open_batch",
    "predict_files",
]
