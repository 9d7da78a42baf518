# SimpleBaseline (Xiao et al. 2018): ResNet-18 and three deconvolutions, decoded with DARK.
_base_ = ["../simple_baseline.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options

apply_options(_base_, dict(_base_.compact_budget, heatmap_sigma=8 / 384))

model = dict(backbone=dict(model_name="resnet18.a1_in1k"), head=dict(in_channels=512))
# The best of four rates on the validation films, as for the compact CJL and AFPF.
optim_wrapper = dict(optimizer=dict(lr=6e-3))
