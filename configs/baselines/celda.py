# CeLDA (Wu et al. 2024). It starts from random weights.
_base_ = ["../_base_/baseline_paper.py"]
from cjl_mm.engine import set_variables

set_variables(_base_, heatmap_stride=1, heatmap_sigma=6 / 800)

codec = _base_.dark_codec
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="UNet", in_channels=3),
    head=dict(
        type="CeLDAHead",
        in_channels=(256, 128, 64),
        out_channels=_base_.num_landmarks,
        decoder=codec,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
