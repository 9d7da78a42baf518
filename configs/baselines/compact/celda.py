# CeLDA (Wu et al. 2024) at a quarter of its width. It starts from random weights.
_base_ = ["../../_base_/baseline_compact.py"]

codec = dict(_base_.dark_codec, heatmap_size=_base_.input_size, sigma=3, blur_kernel_size=17)
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="UNet", in_channels=3, channels=(16, 32, 64, 128, 128)),
    head=dict(
        type="CeLDAHead",
        in_channels=(64, 32, 16),
        out_channels=_base_.num_landmarks,
        decoder=codec,
        momentum=0.9,  # in a short schedule the features change fast
    ),
)
optim_wrapper = dict(optimizer=dict(lr=6e-3))
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
