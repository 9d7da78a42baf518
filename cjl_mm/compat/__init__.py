"""Workarounds for faults of the MM packages. Import this package before ``mmpose``."""

import warnings

from cjl_mm.compat._apple_silicon import prefer_cpu_to_mps
from cjl_mm.compat._bf16_numpy import numpy_accepting_bf16
from cjl_mm.compat._devices import require_a_gpu_each, usable_gpus
from cjl_mm.compat.checkpoints import allow_mmengine_checkpoints
from cjl_mm.compat.stand_ins import install_stand_ins

__all__ = ["numpy_accepting_bf16", "prefer_cpu_to_mps", "require_a_gpu_each", "usable_gpus"]

# Users can do nothing about these, and the second comes at every step of RTMPose.
# Can go when the MM packages stop making the calls.
warnings.filterwarnings("ignore", "pkg_resources is deprecated", module="mmengine")
warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.autocast", module="mmpose")
install_stand_ins()
allow_mmengine_checkpoints()
