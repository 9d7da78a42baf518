# Other settings of the compact CJL, judged on the validation films alone.
_base_ = ["compact.py"]
split = "val"

_changes = {
    "CJL": {},
    "learning rate 0.002": {"optim_wrapper.optimizer.lr": 2e-3},
    "contour sigma 2": {"contour_codec.sigma": 2},
    "contour loss 400": {"model.head.contour_branch.loss.loss_weight": 400},
    # Not the paper's recipe: the heatmap loss stays the softmax one. 1/E ends near 200, so this
    # weight ends near the balanced loss's 4.
    "DRM by 1/E, weight 0.02": {
        "model.head.loss_offset": dict(weighting="paper", loss_weight=0.02)
    },
}
rows = [
    dict(name=name, config="../cjl_compact.py", options=options)
    for name, options in _changes.items()
]
# The config's own rate. With another seed, this row shows the noise of training.
_own_rate = {"optim_wrapper.optimizer.lr": 6e-3}
rows += [dict(name="learning rate 0.006", config="../cjl_compact.py", options=_own_rate, seeds=[1])]
