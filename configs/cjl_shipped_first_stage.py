# The compact CJL on every device, with 29 landmarks in the convention of Aariz.
_base_ = ["cjl_compact.py"]

# The refiner supplies the precision, so a smaller view costs little and saves a third of the time.
input_size = (256, 320)
codec = dict(_base_.codec, input_size=input_size)
contour_codec = dict(_base_.contour_codec, input_size=input_size)
model = dict(
    backbone=dict(vit=dict(input_size=input_size)), head=dict(schema="aariz29", decoder=codec)
)

train_pipeline = [
    dict(type="LoadFilm", cache_side=800),
    dict(type="RandomView", input_size=input_size, degrees=9),
    dict(type="XrayAppearance"),
    dict(type="GenerateTarget", encoder=[codec, contour_codec]),
    dict(type="PackFilm"),
]
test_pipeline = [
    dict(type="LoadFilm"),
    dict(type="FitView", input_size=input_size),
    dict(type="PackFilm"),
]

_films = dict(protocol="all-devices", schema="aariz29")
train_dataloader = dict(
    dataset=dict(**_films, isbi_junior_landmarks=["SoftPog", "B"], pipeline=train_pipeline)
)
val_dataloader = dict(dataset=dict(**_films, pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(**_films, pipeline=test_pipeline))
# A higher rate has not been tried on the shipped model.
optim_wrapper = dict(optimizer=dict(lr=2e-3))
