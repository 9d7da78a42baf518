"""What runs a model folder's networks: by default ONNX Runtime, which needs no torch."""

import ctypes
import os
import sys
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime

from cjl_mm.exceptions import ModelError
from cjl_mm.imaging import Estimate
from cjl_mm.io import FIRST_STAGE_FILE, REFINER_FILE, Manifest

# It moves the first rounding to 8 bits before a stem's pooling, which then is ten times as slow.
_HARMFUL_OPTIMISERS = ["QDQPropagationTransformer"]


class Runtime(Protocol):
    """What runs the networks of a model folder."""

    def first_stage(self, view: np.ndarray) -> Estimate:
        """Find the landmarks in a (1, C, H, W) standardised view, in its pixels."""

    def first_stage_and_seen(self, view: np.ndarray) -> tuple[Estimate, np.ndarray]:
        """Also return the (K,) probabilities of being seen, for a model that ``tells_seen``."""

    def refiner(self, patches: np.ndarray) -> Estimate:
        """Find one landmark in each of (K, P, P) standardised patches."""


def open_runtime(folder: Path, manifest: Manifest, device: str, threads: int = 0) -> Runtime:
    """Open ONNX Runtime for ``cpu``, torch on the CPU for ``torch``, or torch on that device."""
    if device == "cpu":
        return OnnxRuntime(folder, manifest, threads)

    from cjl_mm.inference.torch_runtime import TorchRuntime

    return TorchRuntime(folder, manifest, "cpu" if device == "torch" else device)


class OnnxRuntime:
    """The ``Runtime`` that runs a model folder's graphs on the CPU, without torch."""

    def __init__(self, folder: Path, manifest: Manifest, threads: int = 0) -> None:
        onnxruntime.disable_telemetry_events()  # for a program that imported it before cjl_mm
        self._first_stage = open_session(folder / FIRST_STAGE_FILE, threads)
        if manifest.refinement:
            self._refiner = open_session(folder / REFINER_FILE, threads)
        _release_freed_memory()

    def first_stage(self, view: np.ndarray) -> Estimate:
        return Estimate(*self._first_stage.run(None, {"input": view})[:2])

    def first_stage_and_seen(self, view: np.ndarray) -> tuple[Estimate, np.ndarray]:
        points, covariances, seen = self._first_stage.run(None, {"input": view})
        return Estimate(points, covariances), seen

    def refiner(self, patches: np.ndarray) -> Estimate:
        return Estimate(*self._refiner.run(None, {"input": patches}))


def open_session(path: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    """Open an ONNX graph on the CPU. With 0 threads it may use every core."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    limit = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = threads or (int(limit) if limit.isdecimal() else 0)
    # Idle threads would spin on the cores that the other stage, and a batch's drawing, need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=_HARMFUL_OPTIMISERS
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        cause = str(error).splitlines()[0]
        raise ModelError(f"{path}: cannot be run ({cause}); upgrade onnxruntime") from error


def _release_freed_memory() -> None:
    """Give back the 30 MB that loading a model has freed, which glibc lends to no other thread."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
