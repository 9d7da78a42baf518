"""A schema's measurements on one film, with intervals from the landmarks' ellipses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from cjl_mm.anatomy._facing import orientation_of
from cjl_mm.anatomy.schema import Schema
from cjl_mm.imaging import COVERAGE, Ellipse

_SAMPLES = 2000
_TAIL = round(_SAMPLES * (1 - COVERAGE) / 2)
_SDS_PER_SEMI_AXIS = math.sqrt(-2 * math.log(1 - COVERAGE))


@dataclass(frozen=True)
class Measured:
    """A measurement's value on one film.

    Args:
        value: None for a length without a pixel spacing.
        category: Its class, where 1 is normal.
        interval: Holds 90 % of the values that the landmarks' uncertainty allows.
        in_doubt: Whether the interval reaches another class.
    """

    name: str
    value: float | None
    unit: str
    category: int | None = None
    interval: tuple[float, float] | None = None
    in_doubt: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as a result file stores them."""
        return {"class" if key == "category" else key: member for key, member in vars(self).items()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Measured":
        """Read the fields that ``to_dict`` returns."""
        interval = stored.get("interval") and tuple(stored["interval"])
        in_doubt = bool(stored.get("in_doubt"))
        return cls(
            stored["name"], stored["value"], stored["unit"], stored.get("class"), interval, in_doubt
        )


def analyse(
    schema: Schema,
    points: np.ndarray,
    spacing_mm: Sequence[float] | None,
    ellipses: Sequence[Ellipse] | None = None,
    pixel_aspect_ratio: float = 1,
) -> tuple[Measured, ...]:
    """Measure (K, 2) landmarks in pixels, leaving out whatever needs a missing (NaN) one.

    Without a spacing, angles allow for ``pixel_aspect_ratio``, a pixel's height over its width.
    """
    spacing = np.asarray(spacing_mm or (1, pixel_aspect_ratio))
    orientation = orientation_of(points * spacing, schema)
    if orientation is None:
        return ()  # no sign could be trusted
    to_upright_mm = orientation.matrix((1, 1))[:2, :2].round() * spacing
    samples = (points[:, None] + _scatter(ellipses, len(points))) @ to_upright_mm.T
    positions = samples[..., 0] + 1j * samples[..., 1]  # as Measurement.evaluate takes them
    measured = []
    for measurement in schema.measurements:
        values = measurement.evaluate(lambda name: positions[schema.index(name)])
        if not np.isfinite(values[0]):
            continue
        if measurement.unit == "mm" and spacing_mm is None:
            measured.append(Measured(measurement.name, None, measurement.unit))
            continue
        value, category = float(values[0]), measurement.classify(float(values[0]))
        interval, in_doubt = None, False
        if ellipses:
            low, high = np.sort(values[1:])[[_TAIL, -1 - _TAIL]].tolist()
            interval = round(low, 3), round(high, 3)
            in_doubt = {measurement.classify(low), measurement.classify(high)} != {category}
        measured.append(
            Measured(
                measurement.name, round(value, 3), measurement.unit, category, interval, in_doubt
            )
        )
    return tuple(measured)


def spacing_warnings(
    schema: Schema, points: np.ndarray, spacing_mm: Sequence[float] | None
) -> list[str]:
    """Return a warning if the spacing gives the schema's ruler an implausible length."""
    if schema.ruler is None or spacing_mm is None:
        return []
    length, (low, high) = schema.ruler_length(points, spacing_mm), schema.ruler.plausible_mm
    if not (length < low or length > high):
        return []
    ruler = "–".join(schema.ruler.landmarks)
    return [
        f"this spacing makes {ruler} {length:.0f} mm long, outside {low:g}–{high:g} mm; check it"
    ]


def _scatter(ellipses: Sequence[Ellipse] | None, count: int) -> np.ndarray:
    """Return (K, 1 + samples, 2) errors: first none, then independent Gaussian ones."""
    none = np.zeros((count, 1, 2))
    if not ellipses:
        return none
    drawn = [ellipse.stretch(noise) for ellipse, noise in zip(ellipses, _noise(count), strict=True)]
    return np.concatenate([none, drawn], axis=1)


@cache
def _noise(count: int) -> np.ndarray:
    """Return (K, samples, 2) errors in semi-axes. All films share them, so that results repeat."""
    noise = np.random.default_rng(0).standard_normal((2, count, _SAMPLES))
    return np.moveaxis(noise, 0, -1) / _SDS_PER_SEMI_AXIS
