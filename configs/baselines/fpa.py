# FPA (Gilmour and Ray 2020): a ResNet-34 for each landmark, on a pyramid of the same input.
_base_ = ["../_base_/baseline_paper.py"]

codec = dict(type="RegressionLabel", input_size=_base_.input_size)
_levels = 4
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="ImagePyramid", levels=_levels),
    head=dict(
        type="FPAHead",
        num_joints=_base_.num_landmarks,
        decoder=codec,
        trunk=dict(
            type="TimmCNN", model_name="resnet34.a1_in1k", out_indices=(3,), pretrained=True
        ),
        in_channels=256,
        levels=_levels,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(
    batch_size=1, dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack])
)
auto_scale_lr = dict(base_batch_size=train_dataloader["batch_size"])
