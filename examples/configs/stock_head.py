# MMPose's HeatmapHead and its codec, after CJL's backbone and neck.
_base_ = ["../../configs/cjl_compact.py"]
_width, _height = _base_.input_size
gaussian = dict(
    type="MSRAHeatmap",
    input_size=(_width, _height),
    heatmap_size=(_width // 4, _height // 4),
    sigma=2,
)
model = dict(
    head=dict(
        _delete_=True,
        type="HeatmapHead",
        in_channels=64,
        out_channels=19,
        deconv_out_channels=None,
        decoder=gaussian,
    )
)
_ending = [dict(type="GenerateTarget", encoder=gaussian), dict(type="PackFilm")]
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, *_ending]))
