# All that a compact baseline needs but its model and its targets.
_base_ = ["baseline_paper.py", "compact_budget.py"]
from cjl_mm.engine import apply_options

apply_options(_base_, _base_.compact_budget)
