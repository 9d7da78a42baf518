# FPA (Gilmour and Ray 2020) with small glimpses, and half a ResNet-18 that all landmarks share.
_base_ = ["../../_base_/baseline_compact.py"]

codec = dict(type="RegressionLabel", input_size=_base_.input_size)
_levels = 3
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="ImagePyramid", levels=_levels),
    head=dict(
        type="FPAHead",
        num_joints=_base_.num_landmarks,
        decoder=codec,
        trunk=dict(
            type="TimmCNN", model_name="resnet18.a1_in1k", out_indices=(2,), pretrained=True
        ),
        in_channels=128,
        levels=_levels,
        glimpse=16,
        share_trunk=True,
        hidden=(128, 64),
        train_steps=2,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
