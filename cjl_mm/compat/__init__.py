"""Workarounds for faults of the MM packages, most of which importing this package applies.

It must not import MMPose itself, which waits for the stand-ins. ``cjl_mm.plugin`` applies the rest.
"""

import warnings

from cjl_mm.compat._apple_silicon import prefer_cpu_to_mps
from cjl_mm.compat._best_checkpoint import declare_better_directions
from cjl_mm.compat._bf16_numpy import numpy_accepting_bf16
from cjl_mm.compat._circles import draw_circles_of_any_radius
from cjl_mm.compat._colour_transforms import accept_grey_views
from cjl_mm.compat._concat_dataset import ignore_absent_devices
from cjl_mm.compat._config_bases import base_files
from cjl_mm.compat._devices import require_a_gpu_each, usable_gpus
from cjl_mm.compat._preprocessor import NORMALISES_TWICE, normalise_views_once
from cjl_mm.compat.checkpoints import allow_mmengine_checkpoints
from cjl_mm.compat.stand_ins import install_stand_ins

__all__ = [
    "NORMALISES_TWICE",
    "accept_grey_views",
    "base_files",
    "draw_circles_of_any_radius",
    "numpy_accepting_bf16",
    "prefer_cpu_to_mps",
    "require_a_gpu_each",
    "usable_gpus",
]

# Users can do nothing about these, and the second comes at every step of RTMPose.
# They can go when the MM packages stop making the calls.
warnings.filterwarnings("ignore", "pkg_resources is deprecated")
warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.autocast", module="mmpose")

install_stand_ins()
allow_mmengine_checkpoints()
normalise_views_once()
ignore_absent_devices()
declare_better_directions()
