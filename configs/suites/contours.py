# Do contours carry a model to unseen devices? tools/benchmark.py contours --out DIR
protocol = "single-source"
epochs = 24
input_size = (192, 224)
seeds = [0, 1, 2]
reference = "CNN alone"

_traced = {"schema": "isbi19-traced"}
_cnn = dict(config="../ablations/cnn_only.py", base="../cjl_compact.py")
_with_contours = dict(config="../ablations/cnn_contours.py", base="../cjl_compact.py")
# Each setting: what it adds to the rows' names, to their fields, and to their options.
_settings = [
    ("", {}, {}),
    (", 25 films", dict(variant="films=25", epochs=60), {}),
    (", plain appearance", {}, {"view_appearance.strength": 0}),
]
rows = []
for _suffix, _fields, _options in _settings:
    _paired = dict(_with_contours, reference=f"CNN alone{_suffix}", **_fields)
    rows += [
        dict(name=f"CNN alone{_suffix}", options=_options, **_cnn, **_fields),
        dict(name=f"CNN + splines{_suffix}", options=_options, **_paired),
        dict(name=f"CNN + traced{_suffix}", options={**_options, **_traced}, **_paired),
    ]

_second = dict(config="../cjl_two_stage.py", after=["CNN alone"])
_in_patches = {"second_stage_patches.contour_stride": 4, "model.refiner.contour_weight": 20}
_paired = dict(_second, reference="second stage")
rows += [
    dict(name="CJL + splines", config="../cjl_compact.py"),
    dict(name="CJL + traced", config="../cjl_compact.py", options=_traced),
    dict(name="second stage", **_second),
    dict(name="second stage + splines", options=_in_patches, **_paired),
    dict(name="second stage + traced", options={**_in_patches, **_traced}, **_paired),
    dict(name="CNN alone, trained on the targets", variant="on-targets", **_cnn),
]
