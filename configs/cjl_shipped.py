# The model in the package: both stages. docs/model-card.md has the commands that trained it.
_base_ = ["cjl_shipped_first_stage.py", "_base_/second_stage.py"]

model = dict(
    _delete_=True,
    type="TwoStageEstimator",
    first_stage=_base_.model,
    refiner=dict(**_base_.refiner, schema="aariz29"),
    refinement=_base_.refinement,
)

train_pipeline = _base_.train_pipeline[:-1] + _base_.train_ending
test_pipeline = _base_.test_pipeline[:-1] + _base_.test_ending
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
