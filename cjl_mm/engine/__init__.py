"""Load, check and run configs with MMEngine's runner."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.engine._input_size import follow_checkpoint, resize_config
from cjl_mm.engine.cpu_amp import CpuAmpOptimWrapper
from cjl_mm.engine.hooks import (
    CURVE_FILE,
    VALIDATION_ERROR,
    AtomicCheckpointHook,
    OverlayHook,
    PreflightHook,
    read_curve,
)
from cjl_mm.engine.launch import enable_overlays, load_config, test, train
from cjl_mm.engine.log_processor import BriefLogProcessor
from cjl_mm.engine.merge import merge_checkpoints
from cjl_mm.engine.weights import state_of, unmatched_parameters

__all__ = [
    "CURVE_FILE",
    "VALIDATION_ERROR",
    "AtomicCheckpointHook",
    "BriefLogProcessor",
    "CpuAmpOptimWrapper",
    "OverlayHook",
    "PreflightHook",
    "enable_overlays",
    "follow_checkpoint",
    "load_config",
    "merge_checkpoints",
    "read_curve",
    "resize_config",
    "state_of",
    "test",
    "train",
    "unmatched_parameters",
]
