# The suite `compact_settings`, as its stored predictions were trained.
_base_ = ["../../configs/suites/compact_settings.py"]

# These runs trained with discs of 16 px, where the config would give 9.3 px at this size.
_discs = {"codec.radius": 16, "codec.sigma": 4.5}
rows = [
    dict(row, config="../../configs/cjl_compact.py", options={**row["options"], **_discs})
    for row in _base_.rows
]
