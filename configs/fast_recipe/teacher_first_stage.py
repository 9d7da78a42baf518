# The default model's first stage alone, trained further on films that are also bent.
_base_ = ["../cjl_fast.py"]

model = dict(
    _base_.model.first_stage,
    _delete_=True,
    backbone=dict(_base_.model.first_stage.backbone, init_cfg=None),
    init_cfg=dict(type="Pretrained", checkpoint="cjl://fast", prefix="first_stage."),
)

_pack = dict(type="PackFilm")
train_pipeline = [_base_.load_film, dict(type="RandomWarp"), *_base_.damaged_view, _pack]
test_pipeline = [*_base_.fit_view, _pack]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))

train_cfg = dict(max_epochs=36, val_interval=6)
