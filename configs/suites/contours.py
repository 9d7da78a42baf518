# Do contours carry a model to unseen devices? cjl benchmark contours --out DIR
protocol = "single-source"
epochs = 24
input_size = (192, 224)
reference = "CNN alone"

_traced = {"schema": "isbi19-traced"}
_cnn = dict(config="../ablations/cnn_only.py", base="../cjl_compact.py")
_with_contours = dict(config="../ablations/cnn_contours.py", base="../cjl_compact.py")
# Each setting: what it adds to the rows' names, to their fields, and to their options.
_settings = [
    ("", dict(seeds=[0, 1, 2]), {}),
    (", 25 films", dict(variant="films=25", epochs=60), {}),
    (", plain appearance", dict(seeds=[0, 1, 2]), {"view_appearance.strength": 0}),
]
rows = []
for _suffix, _fields, _options in _settings:
    _paired = dict(_with_contours, reference=f"CNN alone{_suffix}", **_fields)
    rows += [
        dict(name=f"CNN alone{_suffix}", options=_options, **_cnn, **_fields),
        dict(_paired, name=f"CNN + splines{_suffix}", options=_options, seeds=[0]),
        dict(_paired, name=f"CNN + traced{_suffix}", options={**_options, **_traced}),
    ]

_second = dict(config="../cjl_two_stage.py", after=["CNN alone"], seeds=[0, 1, 2])
_in_patches = {"second_stage_patches.contour_stride": 4, "model.refiner.contour_weight": 20}
_paired = dict(_second, reference="second stage")
rows += [
    dict(name="second stage", **_second),
    dict(_paired, name="second stage + splines", options=_in_patches, seeds=[1, 2]),
    dict(_paired, name="second stage + traced", options={**_in_patches, **_traced}),
]

for _alone, _stem, _fields in (
    ("CNN alone", "CNN", {}),
    ("second stage", "second stage", dict(seeds=[1, 2])),
):
    _degraded = dict(test_steps=[dict(type="DegradeFilm")], **_fields)
    rows += [dict(name=f"{_alone}, degraded", weights_of=_alone, reference=_alone, **_degraded)]
    for _name in (f"{_stem} + splines", f"{_stem} + traced"):
        _paired = dict(_degraded, reference=f"{_alone}, degraded")
        rows += [dict(name=f"{_name}, degraded", weights_of=_name, **_paired)]

# With twice the films, half the epochs make as many steps.
_student = dict(_cnn, variant="unlabelled", epochs=epochs // 2)
_checked = {"train_dataloader.dataset.outline_tolerance": 0.04}  # about 2 mm
rows += [
    dict(name="self-trained", teacher="CNN alone", **_student),
    dict(name="self-trained + outlines", teacher="CNN alone", options=_checked, **_student),
    dict(name="self-trained from two stages", teacher="second stage", **_student),
    dict(name="CNN alone, trained on the targets", variant="on-targets", **_cnn),
]
