# All that a full-size baseline needs but its model, and any other targets than Gaussians.
_base_ = ["runtime.py", "views_paper.py", "schedule_short.py"]
from cjl_mm.anatomy import load_schema

num_landmarks = len(load_schema(_base_.schema))

# As many films as the paper's model sees, in batches that batch norm can work with.
train_cfg = dict(max_epochs=150, val_interval=10)
train_dataloader = dict(batch_size=4)
optim_wrapper = dict(optimizer=dict(lr=5e-4))
# The GPUs wait while a checkpoint is written.
default_hooks = dict(checkpoint=dict(interval=-1, minutes=10))

# Gaussian heatmaps, decoded with DARK. Their sigma is a fraction of the input's height.
heatmap_stride = 4
heatmap_sigma = 8 / 800
_width, _height = _base_.input_size
_sigma = round(heatmap_sigma * _height / heatmap_stride, 4)
dark_codec = dict(
    type="MSRAHeatmap",
    input_size=_base_.input_size,
    heatmap_size=(_width // heatmap_stride, _height // heatmap_stride),
    sigma=_sigma,
    blur_kernel_size=max(3, 2 * round(3 * _sigma) - 1),
    unbiased=True,
)

# Stock backbones expect three channels.
pack = dict(type="PackFilm", channels=3)
_targets = dict(type="GenerateTarget", encoder=dark_codec)
train_dataloader["dataset"] = dict(pipeline=[*_base_.random_view, _targets, pack])
test_pipeline = [*_base_.fit_view, pack]
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
