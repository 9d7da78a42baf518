# The steps that make the network input (the view) of every compact model: `random_view` for
# training, to which a model's config adds its targets, and `fit_view` for testing.
_base_ = ["data.py"]

input_size = (320, 384)
# Films are cached large enough that a zoomed-in training input is as sharp as a test input.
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
train_dataloader = dict(batch_size=4)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
