"""All that mends the MM packages. Importing it applies the mends, so it precedes ``mmpose``."""

import warnings

from cjl_mm.compat.checkpoints import allow_mmengine_checkpoints
from cjl_mm.compat.stand_ins import install_stand_ins

# Users can do nothing about these, and the second comes at every step of RTMPose.
# Can go when the MM packages stop making the calls.
warnings.filterwarnings("ignore", "pkg_resources is deprecated", module="mmengine")
warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.autocast", module="mmpose")
install_stand_ins()
allow_mmengine_checkpoints()
