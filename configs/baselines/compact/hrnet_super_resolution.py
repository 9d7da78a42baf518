# After Wu et al. 2023, on a small HRNet-W18. It starts from random weights.
_base_ = ["hrnet_dark.py"]

codec = dict(_base_.codec, heatmap_size=_base_.input_size, sigma=6, blur_kernel_size=35)
model = dict(
    backbone=dict(extra=dict(stage4=dict(multiscale_output=True))),
    neck=dict(type="FeatureMapProcessor", concat=True),
    head=dict(
        _delete_=True,
        type="SuperResolutionHead",
        in_channels=270,
        out_channels=_base_.num_landmarks,
        decoder=codec,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
