# GU2Net (Zhu et al. 2021), for one anatomy. It starts from random weights.
_base_ = ["../_base_/baseline_paper.py"]
from cjl_mm.engine import set_variables

set_variables(_base_, heatmap_stride=1, heatmap_sigma=3 / 800)

codec = _base_.dark_codec
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="UNet", in_channels=3, separable=True),
    head=dict(type="GU2NetHead", in_channels=64, out_channels=_base_.num_landmarks, decoder=codec),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
