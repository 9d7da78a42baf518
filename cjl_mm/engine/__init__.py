"""Load, check and run configs with MMEngine's runner."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.engine._follow_checkpoint import follow_checkpoint
from cjl_mm.engine._input_size import resize_config
from cjl_mm.engine._sample_picture import draw_sample, keep_maps
from cjl_mm.engine._variables import apply_options, set_variables
from cjl_mm.engine._zoo import train_on_films
from cjl_mm.engine.checks import require_trained_radius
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
    "apply_options",
    "draw_sample",
    "enable_overlays",
    "follow_checkpoint",
    "keep_maps",
    "load_config",
    "merge_checkpoints",
    "read_curve",
    "require_trained_radius",
    "resize_config",
    "set_variables",
    "state_of",
    "test",
    "train",
    "train_on_films",
    "unmatched_parameters",
]
