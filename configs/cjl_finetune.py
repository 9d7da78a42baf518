# The research model, trained further on your own labels: see docs/guide/own-data.md.
_base_ = ["cjl_shipped.py"]

load_from = "cjl://shipped"
model = dict(
    first_stage=dict(backbone=dict(vit=dict(pretrained=False), cnn=dict(pretrained=False))),
    refiner=dict(backbone=dict(pretrained=False)),
)

_own = dict(_delete_=True, type="LabelDataset", schema=_base_.schema)
train_dataloader = dict(
    dataset=dict(**_own, labels="data/own/train", pipeline=_base_.train_pipeline)
)
val_dataloader = dict(
    dataset=dict(**_own, labels="data/own/val", test_mode=True, pipeline=_base_.test_pipeline)
)
test_dataloader = val_dataloader

train_cfg = dict(max_epochs=20, val_interval=5)
optim_wrapper = dict(optimizer=dict(lr=2e-4))
