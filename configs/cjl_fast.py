# The default model of `cjl predict`: a CNN that also reports hidden landmarks, and a refiner.
# Both start from the weights of `larger_model`, a two-stage CJL that `make model` trains first.
_base_ = ["_base_/compact_two_stage.py"]
from cjl_mm.engine import set_variables

# The refiner supplies the precision, so a small input loses little accuracy.
input_size = (256, 288)
# Patches turn little, because many landmarks are the foremost or lowest point of a curve.
patch_variation = dict(jitter=0.035, zoom=0.08, degrees=2)
set_variables(
    _base_,
    protocol="all-devices",
    schema="aariz29",
    input_size=input_size,
    codec=dict(radius=max(14 * input_size[1] / 288, 4.0), sigma=4 * input_size[1] / 288),
    view_geometry=dict(zoom=(0.72, 1.35), degrees=9),
    view_appearance=dict(strength=1.25),
    refinement=dict(patch_side=0.52, first_stage_sd=0.1),
    patch_geometry=dict(count=8, **patch_variation),
    patch_appearance=dict(strength=1.1),
)

larger_model = "cjl://shipped"
_larger = dict(type="Pretrained", checkpoint=larger_model)
_cnn = dict(_base_.model.first_stage.backbone.cnn, pretrained=False)
model = dict(
    first_stage=dict(
        backbone=dict(
            _delete_=True, **_cnn, init_cfg=dict(_larger, prefix="first_stage.backbone.cnn.")
        ),
        neck=dict(_delete_=True, type="PyramidNeck"),
        head=dict(
            type="VisibilityHead",
            loss_offset=dict(_delete_=True, type="OffsetL1Loss", loss_weight=4),
        ),
    ),
    refiner=dict(backbone=dict(pretrained=False), init_cfg=dict(_larger, prefix="refiner.")),
)
del _base_.model.first_stage.head.contour_branch

load_film = dict(type="LoadFilm", cache_side=_base_.cache_side)
damaged_view = [
    dict(type="RandomDamage"),
    dict(type="RandomDegradation", prob=0.15),
    _base_.view_geometry,
    _base_.view_appearance,
    dict(type="GenerateTarget", encoder=_base_.codec),
]
train_pipeline = [load_film, *damaged_view, *_base_.random_patches]
train_dataloader = dict(
    dataset=dict(pipeline=train_pipeline, isbi_junior_landmarks=["SoftPog", "B"])
)

train_cfg = dict(max_epochs=36, val_interval=18)
# The refiner is trained already, and has only to get used to damage.
optim_wrapper = dict(
    optimizer=dict(lr=3e-3),
    paramwise_cfg=dict(custom_keys={"refiner": dict(lr_mult=0.15, decay_mult=0)}),
)
