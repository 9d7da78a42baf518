# The default model, trained further on your own labels: see docs/guide/own-data.md.
_base_ = ["cjl_fast.py"]

load_from = "cjl://fast"
model = dict(first_stage=dict(backbone=dict(init_cfg=None)), refiner=dict(init_cfg=None))

_own = dict(_delete_=True, type="LabelDataset", schema=_base_.schema)
train_dataloader = dict(
    dataset=dict(**_own, labels="data/own/train", pipeline=_base_.train_pipeline)
)
val_dataloader = dict(
    dataset=dict(**_own, labels="data/own/val", test_mode=True, pipeline=_base_.test_pipeline)
)
test_dataloader = val_dataloader

train_cfg = dict(max_epochs=40, val_interval=10)
optim_wrapper = dict(
    optimizer=dict(lr=2e-4), paramwise_cfg=dict(custom_keys={"refiner": dict(lr_mult=1)})
)
