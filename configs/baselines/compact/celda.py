# CeLDA (Wu et al. 2024) at a quarter of its width. It starts from random weights.
_base_ = ["../celda.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options

apply_options(_base_, dict(_base_.compact_budget, heatmap_sigma=6 / 384))

model = dict(
    backbone=dict(channels=(16, 32, 64, 128, 128)),
    head=dict(in_channels=(64, 32, 16), momentum=0.9),  # in a short run the features change fast
)
