"""Hooks for MMEngine's runner."""

from cjl_mm.engine.hooks._checkpoint_hook import AtomicCheckpointHook
from cjl_mm.engine.hooks._curve_hook import CURVE_FILE, VALIDATION_ERROR, read_curve
from cjl_mm.engine.hooks._overlay_hook import OverlayHook
from cjl_mm.engine.hooks._preflight_hook import PreflightHook

__all__ = [
    "CURVE_FILE",
    "VALIDATION_ERROR",
    "AtomicCheckpointHook",
    "OverlayHook",
    "PreflightHook",
    "read_curve",
]
