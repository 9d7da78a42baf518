protocol = "chest/protocol.json"  # as `cjl init` wrote it, in the working folder
epochs = 8
input_size = (128, 128)
reference = "CJL"
rows = [
    dict(name="CJL", config="../configs/cjl_compact.py"),
    dict(
        name="CNN alone",
        config="../configs/ablations/cnn_only.py",
        base="../configs/cjl_compact.py",
    ),
    dict(name="SimpleBaseline", config="../configs/baselines/compact/simple_baseline.py"),
]
