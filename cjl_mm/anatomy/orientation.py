"""The sixteen ways in which a film can be mirrored, turned and inverted."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from cjl_mm.anatomy.geometry import Size, centre_of, view_matrix
from cjl_mm.anatomy.schema import Schema


@dataclass(frozen=True)
class Orientation:
    """What makes a film upright: first mirror it, then turn it anticlockwise."""

    mirror: bool = False
    quarter_turns: int = 0
    invert: bool = False

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        turned = np.rot90(pixels[:, ::-1] if self.mirror else pixels, self.quarter_turns)
        return np.ascontiguousarray(~turned if self.invert else turned)

    def matrix(self, size: Size) -> np.ndarray:
        """From a film of this size to the upright one."""
        after = size[::-1] if self.quarter_turns % 2 else size
        return view_matrix(
            centre_of(size), (-1 if self.mirror else 1, 1), after, -90 * self.quarter_turns
        )

    def describe(self) -> str:
        """How the film differs from an upright one; empty if it does not."""
        degrees = 180 if self.quarter_turns == 2 else 90
        words = ["mirrored"] * self.mirror + [f"turned by {degrees}°"] * bool(self.quarter_turns)
        return " and ".join(words + ["inverted (bone dark on light)"] * self.invert)


UPRIGHT = Orientation()
ORIENTATIONS = [
    Orientation(mirror, turns, invert)
    for turns, invert, mirror in product(range(4), (False, True), (False, True))
]


def orientation_of(points: np.ndarray, schema: Schema) -> Orientation | None:
    """By the (K, 2) landmarks, or None if those that tell are missing."""
    if schema.facing is None:
        return UPRIGHT
    lines = schema.facing.forward, schema.facing.down
    forward, down = (np.diff(points[schema.indices(line)] @ [1, 1j])[0] for line in lines)
    if np.isnan(forward * down):
        return None
    mirror = bool((down * forward.conjugate()).imag < 0)
    angle = np.angle(-forward.conjugate() if mirror else forward)
    return Orientation(mirror, round(angle / (np.pi / 2)) % 4)
