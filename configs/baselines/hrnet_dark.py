# HRNet-W32 (Sun et al. 2019) with DARK (Zhang et al. 2020).
_base_ = ["../_base_/baseline_paper.py"]

codec = _base_.dark_codec
hrnet = dict(
    width=32,
    blocks=4,
    modules=(1, 4, 3),
    weights="https://download.openmmlab.com/mmpose/pretrain_models/hrnet_w32-36af842e.pth",
)
_stages = {
    f"stage{branches}": dict(
        num_modules=modules,
        num_branches=branches,
        block="BASIC",
        num_blocks=(hrnet["blocks"],) * branches,
        num_channels=tuple(hrnet["width"] * 2**branch for branch in range(branches)),
    )
    for branches, modules in enumerate(hrnet["modules"], start=2)
}
_stem = dict(
    num_modules=1,
    num_branches=1,
    block="BOTTLENECK",
    num_blocks=(hrnet["blocks"],),
    num_channels=(64,),
)
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="HRNet", extra=dict(stage1=_stem, **_stages)),
    head=dict(
        type="HeatmapHead",
        in_channels=hrnet["width"],
        out_channels=_base_.num_landmarks,
        deconv_out_channels=None,
        decoder=codec,
    ),
)
if hrnet["weights"]:
    model["backbone"]["init_cfg"] = dict(type="Pretrained", checkpoint=hrnet["weights"])
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
