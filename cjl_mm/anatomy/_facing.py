"""Tell from its landmarks which way a film lies."""

import numpy as np

from cjl_mm.anatomy.schema import Schema
from cjl_mm.imaging import UPRIGHT, Orientation


def orientation_of(points: np.ndarray, schema: Schema) -> Orientation | None:
    """Return what sets (K, 2) landmarks upright, or None if those of ``facing`` are missing."""
    if schema.facing is None:
        return UPRIGHT
    lines = schema.facing.forward, schema.facing.down
    (forward_x, forward_y), (down_x, down_y) = (
        np.diff(points[schema.indices(line)], axis=0)[0] for line in lines
    )
    # On a film that is not mirrored, "down" lies clockwise of "forward".
    clockwise = forward_x * down_y - forward_y * down_x
    if np.isnan(clockwise):
        return None
    mirror = bool(clockwise < 0)
    angle = np.arctan2(forward_y, -forward_x if mirror else forward_x)
    return Orientation(mirror, round(angle / (np.pi / 2)) % 4)
