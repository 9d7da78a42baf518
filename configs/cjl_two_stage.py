# A second stage after a trained first one. The first base may be any top-down model's config.
# Pass: --cfg-options model.first_stage.init_cfg.checkpoint=FIRST.pth
# To train both stages in one run, take cjl_coarse_to_fine.py.
_base_ = ["cjl_compact.py", "_base_/second_stage.py"]

_trained = dict(type="Pretrained", checkpoint="work_dirs/cjl_compact/epoch_18.pth")
model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=dict(_base_.model, init_cfg=_trained),
    refiner=dict(_base_.refiner, schema=_base_.train_dataloader.dataset.schema),
    refinement=_base_.refinement,
    freeze_first_stage=True,
    backbone=dict(),  # MMPose's init_model demands the key
)

# A frozen first stage needs neither geometric augmentation nor targets.
_steps = {step["type"]: step for step in _base_.test_pipeline}
_load, _view, _pack = _steps["LoadFilm"], _steps["FitView"], _steps["PackFilm"]
second_stage_patches = dict(type="RandomPatches", refinement=_base_.refinement)
train_pipeline = [
    dict(_load, cache_side=max(800, round(1.6 * max(_view["input_size"])))),
    _view,
    second_stage_patches,
    _base_.patch_appearance,
    dict(_pack, extra_keys=_base_.train_keys),
]
test_pipeline = [_load, _view, dict(_pack, extra_keys=_base_.test_keys)]
train_dataloader = dict(batch_size=2, dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
auto_scale_lr = dict(base_batch_size=train_dataloader["batch_size"])
# Adadelta, which the paper's config has, keeps its own rate: at this rate it would hardly learn.
if _base_.optim_wrapper.optimizer.type != "Adadelta":
    optim_wrapper = dict(optimizer=dict(lr=2e-3))
