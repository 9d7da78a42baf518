# What every full-size model sees. Its config adds the targets to `random_view`.
_base_ = ["data.py"]

input_size = (640, 800)
view_appearance = dict(type="XrayAppearance")
random_view = [
    dict(type="LoadFilm", cache_side=1280),
    dict(type="RandomView", input_size=input_size),
    view_appearance,
]
fit_view = [dict(type="LoadFilm"), dict(type="FitView", input_size=input_size)]
test_pipeline = [*fit_view, dict(type="PackFilm")]
train_dataloader = dict(num_workers=2, persistent_workers=True)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
