# RTMPose-s (Jiang et al. 2023). It starts from random weights.
_base_ = ["../rtmpose.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options

apply_options(_base_, _base_.compact_budget)
del _base_.model.backbone.init_cfg

model = dict(backbone=dict(deepen_factor=0.33, widen_factor=0.5), head=dict(in_channels=512))
# At compact_budget's learning rate it stalls.
optim_wrapper = dict(optimizer=dict(lr=5e-4))
