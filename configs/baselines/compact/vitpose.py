# After ViTPose (Xu et al. 2022): half of DINOv2-S and two deconvolutions, decoded with DARK.
_base_ = ["../vitpose.py", "../../_base_/compact_budget.py"]
from cjl_mm.engine import apply_options

apply_options(_base_, dict(_base_.compact_budget, heatmap_sigma=8 / 384))

model = dict(
    backbone=dict(
        model_name="vit_small_patch14_dinov2", depth=6, pretrained="hf:facebook/dinov2-small"
    ),
    head=dict(in_channels=384),
)
