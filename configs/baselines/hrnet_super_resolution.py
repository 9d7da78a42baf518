# After Wu et al. 2023: HRNet-W48, with heatmaps as large as the input.
_base_ = ["hrnet_dark.py"]

_weights = "https://download.openmmlab.com/mmpose/pretrain_models/hrnet_w48-8ef0771d.pth"
codec = dict(_base_.codec, heatmap_size=_base_.input_size, sigma=6, blur_kernel_size=35)
model = dict(
    backbone=dict(
        extra=dict(
            stage2=dict(num_channels=(48, 96)),
            stage3=dict(num_channels=(48, 96, 192)),
            stage4=dict(num_channels=(48, 96, 192, 384), multiscale_output=True),
        ),
        init_cfg=dict(checkpoint=_weights),
    ),
    neck=dict(type="FeatureMapProcessor", concat=True),
    head=dict(
        _delete_=True,
        type="SuperResolutionHead",
        in_channels=720,
        out_channels=_base_.num_landmarks,
        decoder=codec,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
