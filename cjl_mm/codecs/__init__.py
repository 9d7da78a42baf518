"""Targets from landmarks, and landmarks from the network's maps."""

import cjl_mm.compat  # noqa: F401
