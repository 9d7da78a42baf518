# The paper's components, small enough for two CPU cores:
# tools/dist_train.sh configs/cjl_compact.py 1 --amp
_base_ = ["_base_/runtime.py", "_base_/views_compact.py", "_base_/schedule_short.py"]

input_size = _base_.input_size
# The target discs scale with the input's height, but always cover at least one heatmap cell.
_disc = dict(radius=max(16 * input_size[1] / 384, 4.0), sigma=4.5 * input_size[1] / 384)
codec = dict(type="DiscOffset", input_size=input_size, stride=4, **_disc)
contour_codec = dict(type="ContourHeatmap", input_size=input_size, stride=4, sigma=1)

model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(
        type="DualBackbone",
        vit=dict(
            type="TimmViT",
            model_name="vit_small_patch14_dinov2",
            input_size=input_size,
            depth=3,
            pretrained="hf:facebook/dinov2-small",
        ),
        cnn=dict(
            type="TimmCNN",
            model_name="resnet18.a1_in1k",
            only_for=dict(resnet18=dict(layers=(2, 2, 2, 1))),
            pretrained=True,
        ),
    ),
    neck=dict(
        type="JAMNeck",
        num_rounds=3,
        num_heads=3,
        num_points=2,
        value_ratio=0.25,
    ),
    head=dict(
        type="CJLHead",
        schema=_base_.schema,
        decoder=codec,
        channels=64,
        dilations=[1],
        # The softmax loss is about a hundred times the logistic one; the other weights match it.
        contour_branch=dict(channels=64, loss=dict(type="ContourMSELoss", loss_weight=100)),
        loss_heatmap=dict(type="SoftmaxHeatmapLoss", loss_weight=1),
        loss_offset=dict(type="DRMLoss", weighting="balanced", loss_weight=4),
    ),
)

train_pipeline = [
    *_base_.random_view,
    dict(type="GenerateTarget", encoder=[codec, contour_codec]),
    dict(type="PackFilm"),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
# The better of 0.002 and 0.006 on the validation films.
optim_wrapper = dict(optimizer=dict(lr=6e-3))
