"""Launching, hooks and the other parts that MMEngine's runner takes."""

import cjl_mm.compat  # noqa: F401
