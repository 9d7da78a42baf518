protocol = "cross-device"
epochs = 12
reference = "CJL"
rows = [
    dict(name="CJL", config="cjl_compact"),
    dict(name="CNN alone", config="ablations/cnn_only", base="cjl_compact"),
    dict(name="ShuffleNet", config="baseline.py", learning_rates=[5e-4, 2e-3]),
]
