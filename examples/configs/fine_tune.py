_base_ = ["../../configs/cjl_fast_finetune.py"]
train_dataloader = dict(dataset=dict(labels="own/train"))
val_dataloader = dict(dataset=dict(labels="own/val"))
test_dataloader = val_dataloader
