# The five configs of zoo/, small and from random weights:
# python tools/check_learning.py configs/checks/zoo.py
protocol = "cross-device"
epochs = 6
input_size = (96, 128)
reference = "heatmap_resnet50"
options = {"model.backbone.init_cfg": None}

rows = [
    dict(name=name, config=f"../zoo/{name}.py")
    for name in ("heatmap_resnet50", "simcc_resnet50", "rle_resnet50", "dsnt_resnet50")
]
rows += [dict(name="rtmpose_t", config="../zoo/rtmpose_t.py", trial_epochs=12)]
