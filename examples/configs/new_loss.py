_base_ = ["../../configs/cjl_demo.py"]
custom_imports = dict(imports=["cjl_mm.plugin", "my_loss"])

model = dict(head=dict(loss_offset=dict(_delete_=True, type="AcrossContourLoss", loss_weight=4)))
train_cfg = dict(max_epochs=3, val_interval=1)
