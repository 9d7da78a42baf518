"""What runs a model folder's networks."""

from pathlib import Path
from typing import Protocol

import numpy as np

from cjl_mm.imaging import Estimate
from cjl_mm.io import Manifest


class Runtime(Protocol):
    def first_stage(self, view: np.ndarray) -> Estimate:
        """A (1, C, H, W) standardised view to landmarks in its pixels."""

    def refiner(self, patches: np.ndarray) -> Estimate:
        """(K, P, P) standardised patches to a landmark in each."""


def open_runtime(folder: Path, manifest: Manifest, device: str) -> Runtime:
    """``cpu`` is ONNX Runtime. ``torch`` is torch on the CPU; any other name is a torch device."""
    if device == "cpu":
        from cjl_mm.inference.onnx_runtime import OnnxRuntime

        return OnnxRuntime(folder, manifest)

    from cjl_mm.inference.torch_runtime import TorchRuntime

    return TorchRuntime(folder, manifest, "cpu" if device == "torch" else device)
