# SimpleBaseline (Xiao et al. 2018): ResNet-18 and three deconvolutions, decoded with DARK.
_base_ = ["../../_base_/baseline_compact.py"]

codec = _base_.dark_codec
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(
        type="TimmCNN",
        model_name="resnet18.a1_in1k",
        in_channels=3,
        out_indices=(4,),
        pretrained=True,
    ),
    head=dict(
        type="HeatmapHead", in_channels=512, out_channels=_base_.num_landmarks, decoder=codec
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
