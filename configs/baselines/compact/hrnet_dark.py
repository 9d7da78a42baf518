# A small HRNet-W18 with DARK. It starts from random weights.
_base_ = ["../hrnet_dark.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options, set_variables

apply_options(_base_, dict(_base_.compact_budget, heatmap_sigma=8 / 384))
set_variables(_base_, hrnet=dict(width=18, blocks=2, modules=(1, 3, 2), weights=None))
