"""The metric that MMEngine's validation and test loops call."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.evaluation.metric import CephalometricMetric

__all__ = ["CephalometricMetric"]
