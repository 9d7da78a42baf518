# The model in the package: both stages. The model card tells how it was trained.
_base_ = ["cjl_shipped_first_stage.py", "_base_/second_stage.py"]

# These were chosen under all-devices, so no cross-device config may take them over.
refinement = dict(_base_.refinement, first_stage_sd=0.06)
random_patches = [
    dict(type="RandomPatches", refinement=refinement, zoom=0.12, degrees=9),
    _base_.patch_appearance,
    dict(type="PackFilm", extra_keys=_base_.train_keys),
]

model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=_base_.model,
    refiner=dict(_base_.refiner, schema=_base_.schema),
    refinement=refinement,
    backbone=dict(),  # MMPose's init_model demands the key
)

train_pipeline = [
    *_base_.random_view,
    dict(type="GenerateTarget", encoder=[_base_.codec, _base_.contour_codec]),
    *random_patches,
]
test_pipeline = [*_base_.fit_view, dict(type="PackFilm", extra_keys=_base_.test_keys)]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
