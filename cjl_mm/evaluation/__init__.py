"""The MMEngine metric."""

import cjl_mm.compat  # noqa: F401
