# GU2Net (Zhu et al. 2021) at a quarter of its width. It starts from random weights.
_base_ = ["../gu2net.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options

apply_options(_base_, dict(_base_.compact_budget, heatmap_sigma=3 / 384))

model = dict(backbone=dict(channels=(16, 32, 64, 128, 128)), head=dict(in_channels=16, channels=32))
optim_wrapper = dict(optimizer=dict(lr=6e-3))
