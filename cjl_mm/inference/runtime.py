"""What runs a model folder's networks."""

from pathlib import Path
from typing import Protocol

import numpy as np

from cjl_mm.imaging import Estimate
from cjl_mm.io import Manifest


class Runtime(Protocol):
    """What runs the networks of a model folder."""

    def first_stage(self, view: np.ndarray) -> Estimate:
        """Find the landmarks in a (1, C, H, W) standardised view, in its pixels."""

    def first_stage_and_seen(self, view: np.ndarray) -> tuple[Estimate, np.ndarray]:
        """Also return the (K,) probabilities of being seen, for a model that ``tells_seen``."""

    def refiner(self, patches: np.ndarray) -> Estimate:
        """Find one landmark in each of (K, P, P) standardised patches."""


def open_runtime(folder: Path, manifest: Manifest, device: str) -> Runtime:
    """Open ONNX Runtime for ``cpu``, torch on the CPU for ``torch``, or torch on that device."""
    if device == "cpu":
        from cjl_mm.inference.onnx_runtime import OnnxRuntime

        return OnnxRuntime(folder, manifest)

    from cjl_mm.inference.torch_runtime import TorchRuntime

    return TorchRuntime(folder, manifest, "cpu" if device == "torch" else device)
