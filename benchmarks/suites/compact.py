# The rows of the suite `compact` whose predictions are stored, as they were trained.
_base_ = ["../../configs/suites/compact.py"]

# These runs trained with discs of 16 px, where the config would give 9.3 px at this size.
_discs = {"codec.radius": 16, "codec.sigma": 4.5}
_folder = "../../configs/suites"
rows = []
for _row in _base_.rows:
    if _row["name"] in ("HRNet + DARK", "HRNet + SR head"):
        continue
    _paths = {key: f"{_folder}/{_row[key]}" for key in ("config", "base") if key in _row}
    rows.append(dict(_row, **_paths))
    if "base" in _row or _row["name"] in ("CJL", "AFPF"):
        rows[-1]["options"] = {**_row.get("options", {}), **_discs}
    if "after" in _row:
        rows[-1]["after"] = [name for name in _row["after"] if not name.startswith("HRNet")]
