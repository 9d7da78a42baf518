"""Measurements as data: sums of a few geometric primitives over lines between landmarks.

The primitives assume image axes (y down) and a face that looks toward +x.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cjl_mm.exceptions import SchemaError

Line = tuple[str, str]  # from, to; "U1+L1" is the midpoint of U1 and L1

# Vectors are complex numbers, x + iy. Each entry is (unit, number of lines, function).
PRIMITIVES: dict[str, tuple[str, int, Callable[..., np.ndarray]]] = {
    "angle": ("deg", 2, lambda a, b: np.abs(np.angle(b / a, deg=True))),
    "turn": ("deg", 2, lambda a, b: np.angle(b / a, deg=True)),
    "ratio": ("", 2, lambda a, b: np.abs(a / b)),
    "length": ("mm", 1, np.abs),
    "forward_length": ("mm", 1, lambda a: np.where(a.real < 0, -np.abs(a), np.abs(a))),
    "along": ("mm", 2, lambda a, b: (b / a).real * np.abs(a)),
    "across": ("mm", 2, lambda a, b: -(b / a).imag * np.abs(a)),
}


@dataclass(frozen=True)
class Term:
    """One primitive, such as an angle, of one or two lines, multiplied by ``times``."""

    of: str
    lines: tuple[Line, ...]
    times: float = 1

    def __post_init__(self) -> None:
        if self.of not in PRIMITIVES:
            raise SchemaError(f"unknown primitive {self.of!r}; use {', '.join(PRIMITIVES)}")
        if [len(line) for line in self.lines] != [2] * (count := PRIMITIVES[self.of][1]):
            raise SchemaError(f"{self.of!r} takes {count} line(s), each from one point to another")


@dataclass(frozen=True)
class Measurement:
    """The definition of a measurement, whose value is ``plus`` and the sum of the terms.

    Args:
        ideal: A single norm.
        normal: The limits of class 1, which includes them.
        classes: The classes below and above those limits.
        class_at_zero: A class of its own for a value of exactly 0.
    """

    name: str
    terms: tuple[Term, ...]
    plus: float = 0
    title: str = ""
    source: str = ""
    ideal: float | None = None
    normal: tuple[float, float] | None = None
    classes: tuple[int, int] | None = None
    class_at_zero: int | None = None

    def __post_init__(self) -> None:
        if len({PRIMITIVES[term.of][0] for term in self.terms}) != 1:
            raise SchemaError(f"the measurement {self.name!r} needs terms of one unit")
        if self.classes and not self.normal:
            raise SchemaError(f"the measurement {self.name!r} has classes but no `normal` limits")

    @property
    def unit(self) -> str:
        """The unit of the value: ``deg``, ``mm``, or empty for a ratio."""
        return PRIMITIVES[self.terms[0].of][0]

    @property
    def landmarks(self) -> list[str]:
        """The names of the landmarks that the value depends on."""
        return [name for term in self.terms for line in term.lines for name in names_in(line)]

    def evaluate(self, position: Callable[[str], np.ndarray]) -> np.ndarray:
        """Compute the value. ``position`` gives a landmark as x + iy, or an array of samples."""
        total = np.asarray(float(self.plus))
        with np.errstate(divide="ignore", invalid="ignore"):
            for term in self.terms:
                ends = (line_ends(line, position) for line in term.lines)
                total = total + term.times * PRIMITIVES[term.of][2](
                    *(end - start for start, end in ends)
                )
        return total

    def classify(self, value: float) -> int | None:
        """Return a value's class, or None if the measurement has no classes."""
        if not (self.classes and self.normal):
            return None
        # Rounding keeps a value on a limit, such as 20 px of 0.1 mm, from slipping off it.
        value = round(value, 9)
        if value == 0 and self.class_at_zero:
            return self.class_at_zero
        low, high = self.normal
        return self.classes[0] if value < low else self.classes[1] if value > high else 1

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Measurement":
        """Read a measurement as a schema file stores it."""
        return cls(**{**fields, "terms": tuple(Term(**term) for term in fields["terms"])})


def names_in(line: Line) -> list[str]:
    """Return the names of the landmarks that a line's ends are made of."""
    return [name for point in line for name in point.split("+")]


def line_ends(line: Line, position: Callable[[str], np.ndarray]) -> list[np.ndarray]:
    """Return a line's start and end, given a function from a landmark's name to its position."""
    ends = ([position(name) for name in point.split("+")] for point in line)
    return [sum(parts[1:], parts[0]) / len(parts) for parts in ends]
