# The compact CJL and a refiner, which learn in one run. Children set its sizes and schedule.
_base_ = ["../cjl_compact.py", "second_stage.py"]

model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=_base_.model,
    refiner=dict(_base_.refiner, schema=_base_.schema),
    refinement=_base_.refinement,
    backbone=dict(),  # MMPose's init_model demands the key
)

patch_geometry = dict(type="RandomPatches", refinement=_base_.refinement)
random_patches = [
    patch_geometry,
    _base_.patch_appearance,
    dict(type="PackFilm", extra_keys=_base_.train_keys),
]
train_pipeline = [
    *_base_.random_view,
    dict(type="GenerateTarget", encoder=[_base_.codec, _base_.contour_codec]),
    *random_patches,
]
test_pipeline = [*_base_.fit_view, dict(type="PackFilm", extra_keys=_base_.test_keys)]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
