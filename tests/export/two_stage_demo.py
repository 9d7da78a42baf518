# The demo model with a second stage; both learn together.
_base_ = ["../../configs/cjl_demo.py", "../../configs/_base_/second_stage.py"]

_small = dict(type="TimmCNN", model_name="resnet10t", out_indices=(1, 2), pretrained=False)
model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=_base_.model,
    refiner={**_base_.refiner, "schema": "isbi19", "backbone": _small, "in_channels": [64, 128]},
    refinement=_base_.refinement,
)
_patches = [dict(type="RandomPatches", refinement=_base_.refinement), _base_.patch_appearance]
_train = [
    *_base_.random_view,
    dict(type="GenerateTarget", encoder=[_base_.codec, _base_.contour_codec]),
    *_patches,
    dict(type="PackFilm", extra_keys=_base_.train_keys),
]
_test = [*_base_.fit_view, dict(type="PackFilm", extra_keys=_base_.test_keys)]
train_dataloader = dict(dataset=dict(pipeline=_train))
val_dataloader = dict(dataset=dict(pipeline=_test))
test_dataloader = val_dataloader
