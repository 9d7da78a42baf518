# Two widths for each kind of target, judged on the validation films alone. compact.py has the
# better one of each pair: cjl benchmark compact_settings --out DIR --amp
_base_ = ["compact.py"]
split = "val"
reference = "CNN alone"

_, _height = _base_.input_size
_other_widths = {
    "CNN alone": {"codec.radius": 16 * _height / 384, "codec.sigma": 4.5 * _height / 384},
    "SimpleBaseline": {"heatmap_sigma": 8 / 384},
    "SR head": {"heatmap_sigma": 6 / 384},
    "GU2Net": {"heatmap_sigma": 6 / 384},
    "CeLDA": {"heatmap_sigma": 3 / 384},
}
rows = []
for _row in _base_.rows:
    if _options := _other_widths.get(_name := _row["name"]):
        _own = dict(_row, seeds=[0])
        rows += [_own, dict(_own, name=f"{_name}, other width", options=_options, reference=_name)]
