# The paper's model, for three GPUs: tools/dist_train.sh configs/cjl_vitb_vgg19.py 3
_base_ = ["_base_/runtime.py", "_base_/data.py", "_base_/schedule_paper.py"]

input_size = (640, 800)
codec = dict(type="DiscOffset", input_size=input_size, stride=4, radius=41)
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
        in_channels=dict(vit=768, cnn=[256, 512, 512, 512]),
        num_rounds=3,
        num_heads=12,
        num_points=4,
    ),
    head=dict(
        type="CJLHead",
        schema="isbi19",
        in_channels=64,
        decoder=codec,
        contour_branch=dict(
            in_channels=768, channels=256, loss=dict(type="ContourMSELoss", loss_weight=5)
        ),
        loss_heatmap=dict(type="LogisticHeatmapLoss", loss_weight=2),
        loss_offset=dict(type="DRMLoss", weighting="paper", loss_weight=1),
    ),
)

train_pipeline = [
    dict(type="LoadFilm", cache_side=1280),
    dict(type="RandomView", input_size=input_size),
    dict(type="XrayAppearance"),
    dict(type="GenerateTarget", encoder=[codec, contour_codec]),
    dict(type="PackFilm"),
]
test_pipeline = [
    dict(type="LoadFilm"),
    dict(type="FitView", input_size=input_size),
    dict(type="PackFilm"),
]
train_dataloader = dict(
    num_workers=2, persistent_workers=True, dataset=dict(pipeline=train_pipeline)
)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
