"""The region around a landmark that shows its uncertainty."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from cjl_mm.imaging.affine import rotation

COVERAGE = 0.9


@dataclass(frozen=True, slots=True)
class Ellipse:
    """An ellipse with semi-axes in pixels, whose major axis is ``angle`` degrees from +x to +y."""

    major: float
    minor: float
    angle: float

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> "Ellipse":
        """Return the region where dᵀ matrix⁻¹ d ≤ 1."""
        (xx, _), (xy, yy) = np.asarray(matrix).tolist()
        # The eigenvalues of a symmetric 2×2 matrix lie to either side of its diagonal's mean.
        mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        angle = math.degrees(math.atan2(2 * xy, xx - yy)) / 2
        major, minor = math.sqrt(mean + spread), math.sqrt(max(mean - spread, 0))
        return cls(major, minor, (angle + 90) % 180 - 90)

    def rounded(self) -> "Ellipse":
        """Return the ellipse with two decimals, as results store it."""
        return Ellipse(round(self.major, 2), round(self.minor, 2), round(self.angle, 2))

    def narrowed(self, radius: float) -> "Ellipse":
        """Take an independent error with this radius out of both semi-axes."""
        major, minor = (math.sqrt(max(axis**2 - radius**2, 0)) for axis in (self.major, self.minor))
        return Ellipse(major, minor, self.angle)

    def outline(self, steps: int = 48) -> np.ndarray:
        """Return (steps + 1, 2) points on the ellipse, centred on the origin."""
        return self.stretch(_unit_circle(steps))

    def stretch(self, points: np.ndarray) -> np.ndarray:
        """Move (N, 2) points as the unit circle moves onto the ellipse."""
        return points @ (rotation(self.angle) * (self.major, self.minor)).T

    def contains(self, dx: float, dy: float) -> bool:
        """Tell whether a point at this offset from the centre lies inside."""
        along, across = rotation(-self.angle) @ (dx, dy)
        return math.hypot(along * self.minor, across * self.major) <= self.major * self.minor


@cache
def _unit_circle(steps: int) -> np.ndarray:
    phases = np.linspace(0, 2 * np.pi, steps + 1)
    return np.stack([np.cos(phases), np.sin(phases)], axis=1)
