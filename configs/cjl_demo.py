# A tiny CJL on warps of the atlas: no data, no download, about two minutes on a CPU.
_base_ = ["_base_/runtime.py", "_base_/data.py", "_base_/schedule_short.py"]

input_size = (128, 160)
# The target discs scale with the input's height.
_disc = dict(radius=max(12 * input_size[1] / 160, 4.0), sigma=3.5 * input_size[1] / 160)
codec = dict(type="DiscOffset", input_size=input_size, stride=4, **_disc)
contour_codec = dict(type="ContourHeatmap", input_size=input_size, stride=4, sigma=1)

# It states its widths, which are then checked, so that a child config can give them to a new neck.
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(
        type="DualBackbone",
        vit=dict(
            type="TimmViT",
            model_name="vit_tiny_patch16_224",
            input_size=input_size,
            depth=3,
            embed_dim=64,
            num_heads=2,
            pretrained=False,
        ),
        cnn=dict(
            type="TimmCNN", model_name="resnet10t", channels=(24, 32, 64, 96), pretrained=False
        ),
    ),
    neck=dict(
        type="JAMNeck", in_channels=dict(vit=64, cnn=[24, 32, 64, 96]), num_heads=2, num_points=2
    ),
    head=dict(
        type="CJLHead",
        schema=_base_.schema,
        in_channels=64,
        decoder=codec,
        channels=48,
        dilations=[1],
        contour_branch=dict(
            in_channels=64, channels=32, loss=dict(type="ContourMSELoss", loss_weight=50)
        ),
        loss_heatmap=dict(type="SoftmaxHeatmapLoss"),
        loss_offset=dict(type="DRMLoss", weighting="balanced", loss_weight=4),
    ),
)

random_view = [
    dict(type="LoadFilm", cache_side=max(320, round(1.6 * max(input_size)))),
    dict(
        type="RandomView",
        input_size=input_size,
        zoom=(0.9, 1.1),
        degrees=3,
        shift=0.05,
        crop_prob=0,
    ),
    dict(type="XrayAppearance", strength=0.3),
]
train_pipeline = [
    *random_view,
    dict(type="GenerateTarget", encoder=[codec, contour_codec]),
    dict(type="PackFilm"),
]
fit_view = [dict(type="LoadFilm"), dict(type="FitView", input_size=input_size)]
test_pipeline = [*fit_view, dict(type="PackFilm")]
_warps = dict(_delete_=True, type="AtlasDataset", schema=_base_.schema)
train_dataloader = dict(
    batch_size=4, dataset=dict(**_warps, num_films=160, pipeline=train_pipeline)
)
val_dataloader = dict(
    dataset=dict(**_warps, num_films=5, first_seed=1000, test_mode=True, pipeline=test_pipeline)
)
test_dataloader = dict(
    dataset=dict(**_warps, num_films=5, first_seed=2000, test_mode=True, pipeline=test_pipeline)
)

train_cfg = dict(max_epochs=10, val_interval=5)
optim_wrapper = dict(optimizer=dict(lr=4e-3), paramwise_cfg=None)
