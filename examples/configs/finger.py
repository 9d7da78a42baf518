_base_ = ["../../configs/cjl_compact.py"]
_schema = "{{fileDirname}}/../finger.json"
model = dict(head=dict(schema=_schema))

_films = dict(_delete_=True, type="LabelDataset", schema=_schema, labels="fingers")
train_dataloader = dict(dataset=dict(**_films, split="train", pipeline=_base_.train_pipeline))
val_dataloader = dict(dataset=dict(**_films, split="val", pipeline=_base_.test_pipeline))
test_dataloader = val_dataloader
