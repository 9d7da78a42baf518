"""Load, check and run configs with MMEngine's runner."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.engine.checkpoint_hook import AtomicCheckpointHook
from cjl_mm.engine.checkpoints import state_of, unmatched_parameters
from cjl_mm.engine.consistency import require_trained_radius
from cjl_mm.engine.devices import Bf16OptimWrapper
from cjl_mm.engine.ensemble import score_ensemble
from cjl_mm.engine.launch import enable_overlays, load_config, test, train
from cjl_mm.engine.logs import CURVE_FILE, VALIDATION_ERROR, BriefLogProcessor, read_curve
from cjl_mm.engine.merge import merge_checkpoints
from cjl_mm.engine.overlays import OverlayHook, draw_sample, keep_maps
from cjl_mm.engine.preflight import PreflightHook
from cjl_mm.engine.projects import fit_to_labels
from cjl_mm.engine.trained_model import config_of, follow_checkpoint
from cjl_mm.engine.variables import apply_options, resize_config, set_variables
from cjl_mm.engine.zoo import train_on_films

__all__ = [
    "CURVE_FILE",
    "VALIDATION_ERROR",
    "AtomicCheckpointHook",
    "Bf16OptimWrapper",
    "BriefLogProcessor",
    "OverlayHook",
    "PreflightHook",
    "apply_options",
    "config_of",
    "draw_sample",
    "enable_overlays",
    "fit_to_labels",
    "follow_checkpoint",
    "keep_maps",
    "load_config",
    "merge_checkpoints",
    "read_curve",
    "require_trained_radius",
    "resize_config",
    "score_ensemble",
    "set_variables",
    "state_of",
    "test",
    "train",
    "train_on_films",
    "unmatched_parameters",
]
