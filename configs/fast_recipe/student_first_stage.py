# The first stage, distilled: its labels lie nearer to the teachers' points than to the doctors'.
_base_ = ["teacher_first_stage.py"]

_teachers = ["work_dirs/fast_recipe/by_teacher", "work_dirs/fast_recipe/by_larger"]
train_dataloader = dict(dataset=dict(teachers=_teachers))
train_cfg = dict(max_epochs=20, val_interval=4)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
