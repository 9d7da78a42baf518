# The paper's model, for three GPUs: tools/dist_train.sh configs/cjl_vitb_vgg19.py 3
_base_ = ["_base_/runtime.py", "_base_/views_paper.py", "_base_/schedule_paper.py"]

input_size = _base_.input_size
# The target discs scale with the input's height, but always cover at least one heatmap cell.
_radius = max(41 * input_size[1] / 800, 4.0)
codec = dict(type="DiscOffset", input_size=input_size, stride=4, radius=_radius)
contour_codec = dict(type="ContourHeatmap", input_size=input_size, stride=4, sigma=1)

model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(
        type="DualBackbone",
        vit=dict(
            type="TimmViT",
            model_name="deit_base_patch16_224",
            input_size=input_size,
            pretrained=True,
        ),
        cnn=dict(type="TimmCNN", model_name="vgg19", pretrained=True),
    ),
    neck=dict(
        type="JAMNeck",
        num_rounds=3,
        num_heads=12,
        num_points=4,
    ),
    head=dict(
        type="CJLHead",
        schema=_base_.schema,
        decoder=codec,
        # The weights are Eq 9's. docs/reference/method.md gives the reason for each loss's unit.
        contour_branch=dict(channels=256, loss=dict(type="RidgeMSELoss", loss_weight=5)),
        loss_heatmap=dict(type="DiscLogisticLoss", loss_weight=2),
        loss_offset=dict(type="DRMLoss", weighting="paper", loss_weight=1),
    ),
)

train_pipeline = [
    *_base_.random_view,
    dict(type="GenerateTarget", encoder=[codec, contour_codec]),
    dict(type="PackFilm"),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
# DRM's gradient grows as the errors shrink. Clipping keeps the steps from growing with it.
optim_wrapper = dict(clip_grad=dict(max_norm=2))
# At a constant rate the weights jitter, so checkpoints and validation take their running mean.
custom_hooks = [*_base_.custom_hooks, dict(type="EMAHook", momentum=0.02)]
# A checkpoint takes 1.9 GB, and the GPUs wait while it is written.
default_hooks = dict(checkpoint=dict(interval=-1, minutes=10))
