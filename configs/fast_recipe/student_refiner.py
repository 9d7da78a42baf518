# The refiner, distilled from the same teachers for the close look alone. It starts as the mean of
# theirs, which a longer run with stronger augmentation made worse.
_base_ = ["teacher_refiner.py", "../_base_/fast_teachers.py"]
from cjl_mm.engine import set_variables

set_variables(_base_, refinement=dict(context_side=None))

_load, _bend, *_damage_and_view, _cut = _base_.patches
_appearance, _pack = _base_.finish
train_pipeline = [
    _load,
    *_damage_and_view,
    dict(_cut, jitter=0.025, zoom=0.04),
    dict(_appearance, strength=0.6),
    _pack,
]
train_dataloader = dict(
    dataset=dict(pipeline=train_pipeline, teachers=_base_.teachers, teachers_share=0.5)
)
train_cfg = dict(max_epochs=3, val_interval=3)
optim_wrapper = dict(optimizer=dict(lr=7e-5))
