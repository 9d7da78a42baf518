# After Wu et al. 2023: HRNet-W48, with heatmaps as large as the input.
_base_ = ["hrnet_dark.py"]
from cjl_mm.engine import set_variables

_weights = "https://download.openmmlab.com/mmpose/pretrain_models/hrnet_w48-8ef0771d.pth"
set_variables(
    _base_, hrnet=dict(width=48, weights=_weights), heatmap_stride=1, heatmap_sigma=6 / 800
)

model = dict(
    backbone=dict(extra=dict(stage4=dict(multiscale_output=True))),
    neck=dict(type="FeatureMapProcessor", concat=True),
    head=dict(
        _delete_=True,
        type="SuperResolutionHead",
        in_channels=sum(_base_.model.backbone.extra.stage4.num_channels),
        out_channels=_base_.num_landmarks,
        decoder=_base_.codec,
    ),
)
