# The shipped model's refiner alone, after a first stage that is already trained.
_base_ = ["cjl_shipped.py"]

model = dict(freeze_first_stage=True)

# A frozen first stage needs neither augmented views nor targets.
train_pipeline = [
    dict(type="LoadFilm", cache_side=_base_.cache_side),
    dict(type="FitView", input_size=_base_.input_size),
    *_base_.random_patches,
]
train_dataloader = dict(batch_size=2, dataset=dict(pipeline=train_pipeline))
optim_wrapper = dict(optimizer=dict(lr=1.2e-3))
auto_scale_lr = dict(base_batch_size=train_dataloader["batch_size"])
