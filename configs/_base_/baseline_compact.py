# All that a compact baseline needs but its model and its targets.
_base_ = ["runtime.py", "views_compact.py", "schedule_short.py"]

# Stock backbones expect three channels.
pack = dict(type="PackFilm", channels=3)
test_pipeline = [*_base_.test_pipeline[:-1], pack]
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
