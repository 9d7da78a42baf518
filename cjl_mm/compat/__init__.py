"""All that mends the MM packages. Importing it applies the mends, so it precedes ``mmpose``."""

import warnings

from cjl_mm.compat.checkpoints import allow_mmengine_checkpoints
from cjl_mm.compat.stand_ins import install_stand_ins

# Users can do nothing about it, and setuptools is pinned. Can go when MMEngine drops the module.
warnings.filterwarnings("ignore", "pkg_resources is deprecated", module="mmengine")
install_stand_ins()
allow_mmengine_checkpoints()
