# The research model, cjl://shipped: a two-stage CJL that also tells which landmarks it sees.
# It learns from public weights, on every device, in the convention of Aariz.
_base_ = ["cjl_coarse_to_fine.py"]
from cjl_mm.engine import set_variables

set_variables(_base_, schema="aariz29", view_geometry=dict(zoom=(0.72, 1.35), degrees=9))

model = dict(first_stage=dict(head=dict(type="VisibilityHead")))

_load_film, *_later_steps = _base_.random_view
damaged_view = [
    _load_film,
    dict(type="RandomDamage"),
    dict(type="RandomDegradation", prob=0.15),
    *_later_steps,
]
train_pipeline = [
    *damaged_view,
    dict(type="GenerateTarget", encoder=[_base_.codec, _base_.contour_codec]),
    *_base_.random_patches,
]
train_dataloader = dict(
    dataset=dict(pipeline=train_pipeline, isbi_junior_landmarks=["SoftPog", "B"])
)
