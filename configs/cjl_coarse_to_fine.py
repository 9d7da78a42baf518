# Two stages that learn in one run: the compact CJL finds each landmark on a small copy of the
# film, and a refiner places it in a magnified patch. `cjl init` plans this for detailed films.
# These settings were chosen with films of every device, so a cross-device config must not use them.
_base_ = ["cjl_compact.py", "_base_/second_stage.py"]
from cjl_mm.engine import set_variables

# The refiner supplies the precision, so a small input loses little accuracy.
input_size = (192, 224)
# In units of the landmarks' RMS radius. The first stage's expected error scales with it.
patch_side = 0.52
_scale = patch_side / 0.52
set_variables(
    _base_,
    protocol="all-devices",
    input_size=input_size,
    codec=dict(radius=max(7 * input_size[1] / 224, 4.0), sigma=2 * input_size[1] / 224),
)
refinement = dict(_base_.refinement, patch_side=patch_side, passes=2, first_stage_sd=0.1 * _scale)

model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=_base_.model,
    refiner=dict(_base_.refiner, schema=_base_.schema),
    refinement=refinement,
    backbone=dict(),  # MMPose's init_model demands the key
)

# Patches turn little, because many landmarks are the foremost or lowest point of a curve.
patch_geometry = dict(
    type="RandomPatches", refinement=refinement, jitter=0.033 * _scale, zoom=0.07, degrees=2
)
patch_appearance = dict(_base_.patch_appearance, strength=0.8)
random_patches = [
    patch_geometry,
    patch_appearance,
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

train_cfg = dict(max_epochs=36, val_interval=18)
optim_wrapper = dict(
    optimizer=dict(lr=4e-3),
    paramwise_cfg=dict(custom_keys={"refiner": dict(lr_mult=0.5, decay_mult=0)}),
)
