# The demo model with a second stage, joined as docs/extending.md shows.
_base_ = ["../../configs/cjl_demo.py", "../../configs/_base_/second_stage.py"]

_small = dict(type="TimmCNN", model_name="resnet10t", out_indices=(1, 2), pretrained=False)
model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=_base_.model,
    refiner={**_base_.refiner, "schema": "isbi19", "backbone": _small, "in_channels": [64, 128]},
    refinement=_base_.refinement,
)
train_dataloader = dict(dataset=dict(pipeline=_base_.train_pipeline[:-1] + _base_.train_ending))
val_dataloader = dict(dataset=dict(pipeline=_base_.test_pipeline[:-1] + _base_.test_ending))
test_dataloader = val_dataloader
