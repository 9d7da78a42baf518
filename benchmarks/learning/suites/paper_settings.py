# What the paper's recipe leaves open, changed one setting at a time on the compact networks:
# python benchmarks/check_learning.py benchmarks/learning/suites/paper_settings.py
protocol = "cross-device"
epochs = 3
input_size = (128, 160)
reference = "as shipped"

_plain_means = {
    "model.head.loss_heatmap.type": "LogisticHeatmapLoss",
    "model.head.contour_branch.loss.type": "ContourMSELoss",
}
_no_clipping = {"optim_wrapper.clip_grad": None}
# DRM is proportional to its unit, and a radius is 41 pixels of the paper's view.
_in_pixels = {"model.head.loss_offset.loss_weight": 1 / 41}
_warm_up = dict(type="LinearLR", start_factor=0.01, by_epoch=False, end=100)
_changes = {
    "as shipped": {},
    "offsets in pixels": _in_pixels,
    "plain means": _plain_means,
    "logits from 0": {"model.head.loss_heatmap.initial_logit": 0},
    "no clipping": _no_clipping,
    "no averaging": {"custom_hooks": []},
    "warm-up": {"param_scheduler": [_warm_up]},
}
rows = [
    dict(name=name, config="small_networks.py", options=options)
    for name, options in _changes.items()
]
rows += [dict(name="another seed", config="small_networks.py", options={"randomness.seed": 1})]
