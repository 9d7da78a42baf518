# A small HRNet-W18 with DARK. It starts from random weights.
_base_ = ["../../_base_/baseline_compact.py"]

codec = _base_.dark_codec
_stages = {
    f"stage{branches}": dict(
        num_modules=modules,
        num_branches=branches,
        block="BASIC",
        num_blocks=(2,) * branches,
        num_channels=(18, 36, 72, 144)[:branches],
    )
    for branches, modules in ((2, 1), (3, 3), (4, 2))
}
_stem = dict(num_modules=1, num_branches=1, block="BOTTLENECK", num_blocks=(2,), num_channels=(64,))
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="HRNet", extra=dict(stage1=_stem, **_stages)),
    head=dict(
        type="HeatmapHead",
        in_channels=18,
        out_channels=_base_.num_landmarks,
        deconv_out_channels=None,
        decoder=codec,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
