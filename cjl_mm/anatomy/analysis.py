"""A schema's measurements on one film, with their intervals, and the way that the film faces."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from cjl_mm.anatomy.measurements import Geometry, Measurement
from cjl_mm.anatomy.schema import Schema
from cjl_mm.imaging import COVERAGE, UPRIGHT, Ellipse, Orientation
from cjl_mm.notices import Notice, codes_of

_SAMPLES = 2000
_TAIL = round(_SAMPLES * (1 - COVERAGE) / 2)
_SDS_PER_SEMI_AXIS = math.sqrt(-2 * math.log(1 - COVERAGE))


@dataclass(frozen=True)
class Measured:
    """A measurement's value on one film.

    Args:
        value: None if it is withheld, or for a length without a pixel spacing.
        category: Its class, where 1 is normal.
        interval: Holds 90 % of the values that the landmarks' uncertainty allows.
        in_doubt: Whether the interval reaches another class, or the value rests on a learned
            point that nobody has checked and whose error is unknown.
        withheld: Why there is no value, as in "Me is off the film".
        withheld_codes: The same reasons, each as a code with its arguments.
        enlarged: Whether it is a length at the detector, which no norm can be compared with.
    """

    name: str
    value: float | None
    unit: str
    category: int | None = None
    interval: tuple[float, float] | None = None
    in_doubt: bool = False
    withheld: str | None = None
    withheld_codes: tuple[dict[str, Any], ...] = field(default=(), compare=False)
    enlarged: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as a result file stores them."""
        return {"class" if key == "category" else key: member for key, member in vars(self).items()}


def analyse(
    schema: Schema,
    points: np.ndarray,
    spacing_mm: Sequence[float] | None,
    ellipses: Sequence[Ellipse] | None = None,
    pixel_aspect_ratio: float = 1,
    unseen: Mapping[str, str] | None = None,
) -> tuple[Measured, ...]:
    """Measure (K, 2) landmarks in pixels, leaving out whatever needs a missing (NaN) one.

    Without a spacing, angles allow for ``pixel_aspect_ratio``, a pixel's height over its width.
    What depends on a landmark in ``unseen`` is withheld, for the reason that it maps to.
    Without the landmarks of the schema's ``facing``, only measurements without a sign are given.
    """
    spacing = np.asarray(spacing_mm or (1, pixel_aspect_ratio))
    orientation = orientation_of(points * spacing, schema)
    to_upright_mm = (orientation or UPRIGHT).matrix((1, 1))[:2, :2].round() * spacing
    errors = _as_complex(scatter(ellipses, len(points)), to_upright_mm)
    positions = _as_complex(points, to_upright_mm)[:, None] + errors
    sampled = Geometry(lambda landmark: positions[schema.index(landmark)])
    unsampled = Geometry(lambda landmark: positions[schema.index(landmark), :1])
    reasons = {schema.index(name): reason for name, reason in (unseen or {}).items()}
    measured: dict[str, Measured] = {}
    why_withheld: dict[str, list[str]] = {}
    for measurement in (it for it in schema.measurements if orientation or not it.is_signed):
        name, unit = measurement.name, measurement.unit
        lacks_spacing = unit == "mm" and spacing_mm is None
        values = measurement.value_in(unsampled if lacks_spacing else sampled)
        if not np.isfinite(values[0]):
            continue
        needed = dict.fromkeys(schema.indices(measurement.landmarks)) if reasons else ()
        why = [reasons[index] for index in needed if index in reasons]
        if why := why or _unmet_condition(measurement, measured, why_withheld):
            why_withheld[name] = why
            measured[name] = withheld(Measured(name, None, unit), why)
        elif lacks_spacing:
            measured[name] = Measured(name, None, unit)
        else:
            measured[name] = _summary(measurement, float(values[0]), values[1:])
    return tuple(measured.values())


def withheld(measured: Measured, reasons: Sequence[str]) -> Measured:
    """Return a measurement without its value, and with the reasons."""
    why, codes = ", ".join(reasons), tuple(codes_of(reasons))
    return Measured(measured.name, None, measured.unit, withheld=why, withheld_codes=codes)


def _as_complex(vectors: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """Transform (..., 2) vectors, and return them as x + iy, as a ``Geometry`` takes them."""
    return (vectors.reshape(-1, 2) @ linear.T).view(complex).reshape(vectors.shape[:-1])


def _unmet_condition(
    measurement: Measurement, earlier: Mapping[str, Measured], why_withheld: Mapping[str, list[str]]
) -> list[str]:
    if measurement.only_if is None:
        return []
    name, low, high = measurement.only_if
    if (other := earlier.get(name)) is None or other.value is None:
        return why_withheld.get(name) or [Notice.of("condition_unknown", measurement=name)]
    if low <= other.value <= high:
        return []
    return [Notice.of("condition_unmet", measurement=name, low=low, high=high)]


def _summary(measurement: Measurement, value: float, samples: np.ndarray) -> Measured:
    category, interval, in_doubt = measurement.classify(value), None, False
    if len(samples):
        ordered = np.sort(samples)
        low, high = float(ordered[_TAIL]), float(ordered[-1 - _TAIL])
        interval = round(low, 3), round(high, 3)
        in_doubt = {measurement.classify(low), measurement.classify(high)} != {category}
    return Measured(
        measurement.name, round(value, 3), measurement.unit, category, interval, in_doubt
    )


def spacing_warnings(
    schema: Schema, points: np.ndarray, spacing_mm: Sequence[float] | None
) -> list[str]:
    """Return a warning if the spacing gives the schema's ruler an implausible length."""
    if schema.ruler is None or spacing_mm is None:
        return []
    length, (low, high) = schema.ruler_length(points, spacing_mm), schema.ruler.plausible_mm
    if not (length < low or length > high):
        return []
    start, end = schema.ruler.landmarks
    limits = dict(mm=round(length, 2), low=low, high=high)
    return [Notice.of("implausible_spacing", start=start, end=end, **limits)]


def scatter(ellipses: Sequence[Ellipse] | None, count: int) -> np.ndarray:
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
