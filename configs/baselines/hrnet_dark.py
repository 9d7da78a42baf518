# HRNet-W32 (Sun et al. 2019) with DARK (Zhang et al. 2020).
_base_ = ["../_base_/baseline_paper.py"]

codec = _base_.dark_codec
_weights = "https://download.openmmlab.com/mmpose/pretrain_models/hrnet_w32-36af842e.pth"
_stages = {
    f"stage{branches}": dict(
        num_modules=modules,
        num_branches=branches,
        block="BASIC",
        num_blocks=(4,) * branches,
        num_channels=(32, 64, 128, 256)[:branches],
    )
    for branches, modules in ((2, 1), (3, 4), (4, 3))
}
_stem = dict(num_modules=1, num_branches=1, block="BOTTLENECK", num_blocks=(4,), num_channels=(64,))
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(
        type="HRNet",
        extra=dict(stage1=_stem, **_stages),
        init_cfg=dict(type="Pretrained", checkpoint=_weights),
    ),
    head=dict(
        type="HeatmapHead",
        in_channels=32,
        out_channels=_base_.num_landmarks,
        deconv_out_channels=None,
        decoder=codec,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
