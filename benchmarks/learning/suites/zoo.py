# The configs of zoo/, on small networks:
# python benchmarks/check_learning.py benchmarks/learning/suites/zoo.py
protocol = "cross-device"
epochs = 4
input_size = (96, 128)
reference = "heatmap_resnet50"
_configs = "../../../configs"

_resnet_18 = {
    "model.init_cfg": None,
    "model.backbone": dict(
        _delete_=True, type="TimmCNN", model_name="resnet18.a1_in1k", out_indices=(4,)
    ),
    "model.head.in_channels": 512,
}
_epochs = dict(
    heatmap_resnet50=4, simcc_resnet50=4, integral_resnet50=4, vipnas_resnet50=4, rle_resnet50=16
)
rows = [
    dict(name=name, config=f"{_configs}/zoo/{name}.py", options=_resnet_18, trial_epochs=length)
    for name, length in _epochs.items()
]
_from_scratch = {"model.backbone.init_cfg": None}
rows += [
    dict(
        name="rtmpose_t",
        config=f"{_configs}/zoo/rtmpose_t.py",
        options=_from_scratch,
        trial_epochs=10,
    )
]
