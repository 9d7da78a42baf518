# Do contours carry a model to unseen devices? cjl benchmark contours --out DIR --amp
protocol = "single-source"
epochs = 24
input_size = (192, 224)
reference = "CNN alone"

# The width that compact_settings.py chose.
_discs = {"codec.radius": 11 * input_size[1] / 384, "codec.sigma": 3 * input_size[1] / 384}
_cnn = dict(config="../ablations/cnn_only.py", base="../cjl_compact.py", options=_discs)
rows = [
    dict(_cnn, name="CNN alone", seeds=[0, 1, 2]),
    dict(_cnn, name="CNN + contours", config="../ablations/cnn_contours.py", seeds=[0, 1, 2]),
    # An upper bound on what contours could gain on unseen devices.
    dict(_cnn, name="CNN alone, trained on the targets", variant="on-targets"),
]
