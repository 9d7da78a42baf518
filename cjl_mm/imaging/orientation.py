"""The sixteen ways in which a film can be mirrored, turned and inverted."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from cjl_mm.imaging.affine import Size, centre_of, view_matrix


@dataclass(frozen=True)
class Orientation:
    """What makes a film upright: first mirror it, then turn it anticlockwise."""

    mirror: bool = False
    quarter_turns: int = 0
    invert: bool = False

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Return the upright copy of an 8-bit film."""
        turned = np.rot90(pixels[:, ::-1] if self.mirror else pixels, self.quarter_turns)
        return np.ascontiguousarray(~turned if self.invert else turned)

    def matrix(self, size: Size) -> np.ndarray:
        """Return the transform from a film of this size to the upright one."""
        after = size[::-1] if self.quarter_turns % 2 else size
        return view_matrix(
            centre_of(size), (-1 if self.mirror else 1, 1), after, -90 * self.quarter_turns
        )

    def describe(self) -> str:
        """Say how the film differs from an upright one, or return an empty text."""
        degrees = 180 if self.quarter_turns == 2 else 90
        words = ["mirrored"] * self.mirror + [f"turned by {degrees}°"] * bool(self.quarter_turns)
        return " and ".join(words + ["inverted (bone dark on light)"] * self.invert)


UPRIGHT = Orientation()
ORIENTATIONS = [
    Orientation(mirror, turns, invert)
    for turns, invert, mirror in product(range(4), (False, True), (False, True))
]
