"""Measurements as data: sums of a few geometric primitives over lines between landmarks.

The primitives assume image axes (y down) and a face that looks toward +x.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from cjl_mm.anatomy.norms import Norm, Number, norm_for
from cjl_mm.exceptions import SchemaError

Line = tuple[str, str]  # from, to; "U1+L1" is the midpoint of U1 and L1

# Vectors are complex numbers, x + iy. Each entry is (unit, number of lines, function).
PRIMITIVES: dict[str, tuple[str, int, Callable[..., np.ndarray]]] = {
    "angle": ("deg", 2, lambda a, b: np.abs(np.angle(b / a, deg=True))),
    "turn": ("deg", 2, lambda a, b: np.angle(b / a, deg=True)),
    "ratio": ("", 2, lambda a, b: np.abs(a / b)),
    "percent": ("%", 2, lambda a, b: 100 * np.abs(a / b)),
    "percent_across": ("%", 3, lambda a, b, c: 100 * (b / a).imag / (c / a).imag),
    "length": ("mm", 1, np.abs),
    "forward_length": ("mm", 1, lambda a: np.where(a.real < 0, -np.abs(a), np.abs(a))),
    "along": ("mm", 2, lambda a, b: (b / a).real * np.abs(a)),
    "across": ("mm", 2, lambda a, b: -(b / a).imag * np.abs(a)),
}
# These are the same on a mirrored or turned film.
_UNSIGNED = {"angle", "ratio", "percent", "percent_across", "length", "along"}


@dataclass(frozen=True)
class Term:
    """One primitive, such as an angle, of one to three lines, multiplied by ``times``."""

    of: str
    lines: tuple[Line, ...]
    times: float = 1

    def __post_init__(self) -> None:
        if self.of not in PRIMITIVES:
            raise SchemaError(f"unknown primitive {self.of!r}; use {', '.join(PRIMITIVES)}")
        if [len(line) for line in self.lines] != [2] * (count := PRIMITIVES[self.of][1]):
            raise SchemaError(f"{self.of!r} takes {count} line(s), each from one point to another")

    @property
    def unit(self) -> str:
        """The unit of its value."""
        return PRIMITIVES[self.of][0]


class Geometry:
    """The lines and primitives of one film, each computed once, as many measurements share them.

    ``position`` gives a landmark as x + iy, or an array of samples.
    """

    def __init__(self, position: Callable[[str], np.ndarray]) -> None:
        self._position = position
        self._vectors: dict[Line, np.ndarray] = {}
        self._primitives: dict[tuple[str, tuple[Line, ...]], np.ndarray] = {}

    def primitive(self, term: Term) -> np.ndarray:
        """Return a term's value before it is multiplied by its ``times``."""
        lines = tuple((start, end) for start, end in term.lines)  # a caller's may be lists
        if (key := (term.of, lines)) not in self._primitives:
            self._primitives[key] = PRIMITIVES[term.of][2](*map(self._vector, lines))
        return self._primitives[key]

    def _vector(self, line: Line) -> np.ndarray:
        if line not in self._vectors:
            start, end = line_ends(line, self._position)
            self._vectors[line] = end - start
        return self._vectors[line]


@dataclass(frozen=True)
class Measurement:
    """The definition of a measurement. Its value is the sum of its ``terms``, plus ``plus``.

    ``source``, ``ideal``, ``sd``, ``normal``, ``checked`` and ``enlargement`` state its general
    norm. That is used for every patient to whom none of the specific ``norms`` applies.

    Args:
        title: A few words that reports print beside its name, such as "SNA minus SNB".
        source: The publication that the norm comes from.
        ideal: The norm's mean, or a goal if there is neither an ``sd`` nor limits.
        normal: The lowest and the highest normal value. Values within them are of class 1.
        classes: The class numbers of a value below and above ``normal``, as in the ISBI challenge.
        class_at_zero: A class of its own for a value of exactly 0.
        analysis: The heading that reports put it under; by default its source.
        sd: The norm's standard deviation.
        words: What a low and a high value are called.
        checked: Whether the norm was checked against its source, or is the user's own.
        stand_in: If the published measurement needs a point or line that the schema lacks, a
            phrase that says what is used in its place. Reports then mark it with ≈.
        benchmark_only: Whether it is only scored in benchmarks, and left out of reports.
        column: Its name in a study's sheet, if that must differ from its own.
        smallest_term: Take the smallest of the terms in place of their sum.
        only_if: The name of an earlier measurement, with a lower and an upper limit. The value is
            withheld unless that measurement lies within them.
        enlargement: How much larger than life the films were on which a length's norm was taken.
            None means that this is unknown, and then no value is compared with the norm.
        norms: Norms for one sex or some ages, or in a table. The first that applies is used.
        signs: The words for a negative value and for a value of zero, such as "open bite" and
            "edge to edge". They are used whatever the norm is.
        tendency: Whether a slight deviation reads "tendency to" one of the ``words``, rather than
            "slightly". This suits words that are nouns, such as "deep bite".
    """

    name: str
    terms: tuple[Term, ...]
    plus: float = 0
    title: str = ""
    source: str = ""
    ideal: Number | None = None
    normal: tuple[float, float] | None = None
    classes: tuple[int, int] | None = None
    class_at_zero: int | None = None
    analysis: str = ""
    sd: Number | None = None
    words: tuple[str, str] = ("low", "high")
    checked: bool = False
    stand_in: str = ""
    benchmark_only: bool = False
    column: str = ""
    smallest_term: bool = False
    only_if: tuple[str, float, float] | None = None
    enlargement: Number | None = 1
    norms: tuple[Norm, ...] = ()
    signs: tuple[str, str] | None = None
    tendency: bool = False

    def __post_init__(self) -> None:
        if self.sd is not None and (self.ideal is None or not self.sd > 0):
            raise SchemaError(f"the measurement {self.name!r} needs an `ideal` and an `sd` above 0")
        if len({term.unit for term in self.terms}) != 1:
            raise SchemaError(f"the measurement {self.name!r} needs terms of one unit")
        if self.enlargement is not None and not 1 <= self.enlargement < 2:
            raise SchemaError(f"the enlargement of {self.name!r} must be a factor such as 1.08")
        if self.classes and not self.normal:
            raise SchemaError(f"the measurement {self.name!r} has classes but no `normal` limits")
        for norm in self.all_norms:
            norm.check(self.name)

    @property
    def unit(self) -> str:
        """The unit of the value: ``deg``, ``mm``, ``%``, or empty for a ratio."""
        return self.terms[0].unit

    @property
    def landmarks(self) -> list[str]:
        """The names of the landmarks that the value depends on."""
        return [name for term in self.terms for line in term.lines for name in names_in(line)]

    def value_in(self, geometry: Geometry) -> np.ndarray:
        """Compute the value from a geometry that other measurements may share."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = [term.times * geometry.primitive(term) for term in self.terms]
        return np.asarray(self.plus + reduce(np.minimum if self.smallest_term else np.add, values))

    @property
    def is_signed(self) -> bool:
        """Whether its value depends on which way the film faces."""
        return any(term.of not in _UNSIGNED for term in self.terms)

    @property
    def heading(self) -> str:
        """The analysis that reports put it under."""
        return self.analysis or self.source

    @property
    def all_norms(self) -> tuple[Norm, ...]:
        """Its ``norms``, and then the general one if it states any."""
        if self.ideal is None and not self.normal:
            return self.norms
        figures = self.source, self.ideal, self.sd, self.normal
        return *self.norms, Norm(*figures, enlargement=self.enlargement, checked=self.checked)

    def is_the_same_as(self, other: "Measurement") -> bool:
        """Tell whether another analysis's measurement always has the same value."""
        fields = "terms", "plus", "smallest_term", "only_if"
        return all(getattr(self, field) == getattr(other, field) for field in fields)

    def deviation(self, value: float) -> float | None:
        """Return by how many SDs a value exceeds the norm of an unknown patient, if it has one."""
        norm = norm_for(self.all_norms, None, {})
        return norm.deviation(value) if isinstance(norm, Norm) else None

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


@dataclass(frozen=True)
class Rule:
    """A sentence of a report's summary, chosen by how some measurements compare with their norms.

    Args:
        of: The names of those measurements. Their deviations from their norms are averaged.
        low: The sentence for values below the usual ones. One of the ``grades`` takes the place
            of ``{grade}`` in it, or else follows it in brackets.
        grades: The words for a slight deviation, and for a value at the border of the usual ones.
        negative: The sentence for a value below zero, if the measurement has ``signs``.
        zero: The sentence for a value of zero, if the measurement has ``signs``.
    """

    of: tuple[str, ...]
    low: str
    usual: str
    high: str
    grades: tuple[str, str] = ("slightly", "borderline")
    negative: str = ""
    zero: str = ""


@dataclass(frozen=True)
class Topic:
    """A heading of a report's summary, such as the skeletal class, with the rules for its text."""

    name: str
    rules: tuple[Rule, ...]


def names_in(line: Line) -> list[str]:
    """Return the names of the landmarks that a line's ends are made of."""
    return [name for point in line for name in point.split("+")]


def line_ends(line: Line, position: Callable[[str], np.ndarray]) -> list[np.ndarray]:
    """Return a line's start and end, given a function from a landmark's name to its position."""
    ends = ([position(name) for name in point.split("+")] for point in line)
    return [sum(parts[1:], parts[0]) / len(parts) if parts[1:] else parts[0] for parts in ends]
