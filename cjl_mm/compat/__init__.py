"""All that mends the MM packages. Importing it applies the mends, so it precedes ``mmpose``."""

from cjl_mm.compat.checkpoints import allow_mmengine_checkpoints
from cjl_mm.compat.stand_ins import install_stand_ins

install_stand_ins()
allow_mmengine_checkpoints()
