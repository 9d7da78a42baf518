# After Wu et al. 2023, on a small HRNet-W18. It starts from random weights.
_base_ = ["../hrnet_super_resolution.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options, set_variables

apply_options(_base_, dict(_base_.compact_budget, heatmap_sigma=6 / 384))
set_variables(_base_, hrnet=dict(width=18, blocks=2, modules=(1, 3, 2), weights=None))
