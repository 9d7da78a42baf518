# The two-stage model behind the checkpoint and the model folder beside this file.
_base_ = ["configs/cjl_demo.py", "configs/_base_/second_stage.py"]

_cnn = dict(type="TimmCNN", model_name="resnet10t", stem_width=8, pretrained=False)
_first = _base_.model
_first.backbone.cnn.update(_cnn, channels=(8, 8, 8, 8))
_first.backbone.vit.update(embed_dim=8, depth=1, num_heads=1)
_first.neck.update(in_channels=dict(vit=8, cnn=[8] * 4), num_rounds=1, num_heads=1, out_channels=8)
_first.head.update(in_channels=8, channels=16, contour_branch=dict(in_channels=8, channels=16))
model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=_first,
    refiner=dict(
        _base_.refiner,
        schema="isbi19",
        backbone=dict(_cnn, channels=(8, 8, 8, 8), out_indices=(1, 2)),
        in_channels=[8, 8],
        channels=8,
    ),
    refinement=_base_.refinement,
)

_patches = dict(type="RandomPatches", refinement=_base_.refinement)
_train = [*_base_.train_pipeline[:-1], _patches, dict(type="PackFilm", extra_keys=_base_.train_keys)]
_test = [*_base_.test_pipeline[:-1], dict(type="PackFilm", extra_keys=_base_.test_keys)]
train_dataloader = dict(dataset=dict(num_films=40, pipeline=_train))
val_dataloader = dict(dataset=dict(num_films=10, pipeline=_test))
test_dataloader = dict(dataset=dict(num_films=2, pipeline=_test))
train_cfg = dict(max_epochs=16, val_interval=100)
optim_wrapper = dict(optimizer=dict(lr=2e-2))
