# The five configs of zoo/, small and from random weights:
# python tools/check_learning.py configs/checks/zoo.py
protocol = "cross-device"
epochs = 4
input_size = (96, 128)
reference = "heatmap_resnet50"
options = {"model.backbone.init_cfg": None}

_resnet_18 = {"model.backbone.depth": 18, "model.head.in_channels": 512}
rows = [
    dict(name=name, config=f"../zoo/{name}.py", options=_resnet_18)
    for name in ("heatmap_resnet50", "simcc_resnet50", "rle_resnet50", "dsnt_resnet50")
]
rows += [dict(name="rtmpose_t", config="../zoo/rtmpose_t.py", trial_epochs=12)]
