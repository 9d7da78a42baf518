"""The networks and their losses. Shapes: B films, K landmarks, C channels, H × W cells."""

import cjl_mm.compat  # noqa: F401
