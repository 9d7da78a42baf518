_base_ = ["../../configs/_base_/baseline_compact.py"]

width, height = _base_.input_size
codec = dict(
    type="MSRAHeatmap", input_size=(width, height), heatmap_size=(width // 4, height // 4), sigma=2
)
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(type="ShuffleNetV2", out_indices=(3,)),
    head=dict(
        type="HeatmapHead", in_channels=1024, out_channels=_base_.num_landmarks, decoder=codec
    ),
)
targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, targets, _base_.pack]))
