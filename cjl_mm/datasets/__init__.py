"""Datasets, protocols and transforms."""

import cjl_mm.compat  # noqa: F401
