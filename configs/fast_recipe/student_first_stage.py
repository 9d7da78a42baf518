# The first stage, distilled: its labels lie nearer to the teachers' points than to the doctors'.
_base_ = ["teacher_first_stage.py", "../_base_/fast_teachers.py"]

train_dataloader = dict(dataset=dict(teachers=_base_.teachers))
train_cfg = dict(max_epochs=20, val_interval=4)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
