# The five configs of zoo/, on small networks: python tools/check_learning.py configs/checks/zoo.py
protocol = "cross-device"
epochs = 4
input_size = (96, 128)
reference = "heatmap_resnet50"

_resnet_18 = {
    "model.init_cfg": None,
    "model.backbone": dict(
        _delete_=True, type="TimmCNN", model_name="resnet18.a1_in1k", out_indices=(4,)
    ),
    "model.head.in_channels": 512,
}
rows = [
    dict(name=name, config=f"../zoo/{name}.py", options=_resnet_18)
    for name in ("heatmap_resnet50", "simcc_resnet50", "rle_resnet50", "dsnt_resnet50")
]
_from_scratch = {"model.backbone.init_cfg": None}
rows += [
    dict(name="rtmpose_t", config="../zoo/rtmpose_t.py", options=_from_scratch, trial_epochs=10)
]
