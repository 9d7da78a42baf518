# What every full-size model sees. Its config adds the targets to `random_view`.
_base_ = ["data.py"]

input_size = (640, 800)
# Films are kept large enough for a view that zooms in to be as sharp as one at test time.
cache_side = max(800, round(1.6 * max(input_size)))
view_geometry = dict(type="RandomView", input_size=input_size)
view_appearance = dict(type="XrayAppearance")
random_view = [
    dict(type="LoadFilm", cache_side=cache_side),
    view_geometry,
    view_appearance,
]
fit_view = [dict(type="LoadFilm"), dict(type="FitView", input_size=input_size)]
test_pipeline = [*fit_view, dict(type="PackFilm")]
train_dataloader = dict(num_workers=2, persistent_workers=True)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
