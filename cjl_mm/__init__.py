"""Cephalometric landmarks on lateral skull X-rays, by contour-aware joint learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cjl_mm.anatomy import Measured, Schema, load_schema
    from cjl_mm.exceptions import CJLError
    from cjl_mm.imaging import Ellipse
    from cjl_mm.inference import Detector, adapt
    from cjl_mm.io import FoundLandmark, Result, TracedContour, read_film, read_labels
    from cjl_mm.reporting import evaluate
    from cjl_mm.resources import config_path

__all__ = [
    "CJLError",
    "Detector",
    "Ellipse",
    "FoundLandmark",
    "Measured",
    "Result",
    "Schema",
    "TracedContour",
    "adapt",
    "config_path",
    "evaluate",
    "load_schema",
    "read_film",
    "read_labels",
]
__version__ = "0.3.0"

_HOMES = ("exceptions", "resources", "imaging", "anatomy", "io", "reporting", "inference")


def __getattr__(name: str) -> Any:
    # On demand, because every Python program imports this module as it starts.
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
