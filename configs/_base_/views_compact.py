# What every compact model sees. Its config adds the targets to `random_view`.
_base_ = ["data.py"]

input_size = (320, 384)
view_appearance = dict(type="XrayAppearance")
random_view = [
    dict(type="LoadFilm", cache_side=800),
    dict(type="RandomView", input_size=input_size),
    view_appearance,
]
fit_view = [dict(type="LoadFilm"), dict(type="FitView", input_size=input_size)]
test_pipeline = [*fit_view, dict(type="PackFilm")]
train_dataloader = dict(batch_size=4)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
