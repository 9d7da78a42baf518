# FPA (Gilmour and Ray 2020) with small glimpses, and half a ResNet-18 that all landmarks share.
_base_ = ["../fpa.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options

apply_options(_base_, _base_.compact_budget)

_levels = 3
model = dict(
    backbone=dict(levels=_levels),
    head=dict(
        trunk=dict(model_name="resnet18.a1_in1k", out_indices=(2,)),
        in_channels=128,
        levels=_levels,
        glimpse=16,
        share_trunk=True,
        hidden=(128, 64),
        train_steps=2,
    ),
)
