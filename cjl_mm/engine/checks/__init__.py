"""The checks that ``PreflightHook`` runs before the first step."""

from cjl_mm.engine.checks._model_parts import require_trained_radius

__all__ = ["require_trained_radius"]
