# The default model's refiner alone, trained further on bent, damaged and degraded films.
_base_ = ["../cjl_fast.py"]
from cjl_mm.engine import set_variables

# A teacher may be slow, so it takes a wide look before the close one.
set_variables(_base_, refinement=dict(context_side=0.95))

load_from = "cjl://fast"
model = dict(
    freeze_first_stage=True,
    first_stage=dict(backbone=dict(init_cfg=None)),
    refiner=dict(init_cfg=None),
)

patches = [
    # Bending blurs a film, so it starts larger.
    dict(type="LoadFilm", cache_side=max(1100, _base_.cache_side)),
    dict(type="RandomWarp", prob=0.6),
    dict(type="RandomDamage", cut_prob=0.1, burn_prob=0.04),
    dict(type="RandomDegradation", prob=0.15),
    dict(type="FitView", input_size=_base_.input_size),
    dict(type="RandomPatches", refinement=_base_.refinement, **_base_.patch_variation),
]
finish = [_base_.patch_appearance, dict(type="PackFilm", extra_keys=_base_.train_keys)]
train_pipeline = [*patches, *finish]
train_dataloader = dict(batch_size=2, dataset=dict(pipeline=train_pipeline))
auto_scale_lr = dict(base_batch_size=train_dataloader["batch_size"])

train_cfg = dict(max_epochs=30, val_interval=5)
optim_wrapper = dict(
    optimizer=dict(lr=1e-3), paramwise_cfg=dict(custom_keys={"refiner": dict(lr_mult=1)})
)
