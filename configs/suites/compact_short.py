# The main rows of compact.py: methods on one backbone, backbones under one method, the paper's
# rivals, the control for DRM, and a second stage. cjl benchmark compact_short --out DIR --amp
_base_ = ["compact.py"]

_first_stages = [
    "SimpleBaseline",
    "SR head",
    "AFPF",
    "CNN alone",
    "CJL",
    "HRNet-W18 alone",
    "CJL with HRNet-W18",
    "FPA",
    "GU2Net",
    "CeLDA",
]
_rows = {row["name"]: row for row in _base_.rows}
rows = [
    *[_rows[name] for name in _first_stages],
    _rows["CAM + JAM + 1/E"],
    dict(_rows["best first stage + second stage"], after=_first_stages),
]
