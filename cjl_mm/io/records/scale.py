"""The size of a film's pixels, from its file, from its ruler or from a person."""

from dataclasses import dataclass

import numpy as np

RULER = "ruler"  # as a spacing: read it from each film
BY_FLAG, BY_LABELS, BY_EDIT = "--spacing", "the labels", "an edit of the result's file"

Millimetres = float | tuple[float, float]  # to a pixel, or to its width and its height


@dataclass(frozen=True)
class RulerReading:
    """Two points on a film's ruler, in its pixels, and the millimetres between them."""

    start: tuple[float, float]
    end: tuple[float, float]
    mm: float

    def __post_init__(self) -> None:
        if self.start == self.end or not self.mm > 0:
            raise ValueError("a reading of the ruler needs two points, and millimetres above 0")

    def spacing(self, pixel_aspect_ratio: float = 1) -> tuple[float, float]:
        """Return the (x, y) millimetres to a pixel that follow from it."""
        dx, dy = np.subtract(self.end, self.start)
        spacing = self.mm / float(np.hypot(dx, dy * pixel_aspect_ratio))
        return round(spacing, 6), round(spacing * pixel_aspect_ratio, 6)


@dataclass(frozen=True)
class Scale:
    """A film's (x, y) millimetres to a pixel, and where they come from.

    Args:
        doubt: The code of a notice, if the lengths may be larger than in the patient.
        ruler: What was read on the film, if the scale comes from that.
    """

    mm: tuple[float, float] | None = None
    source: str | None = None
    doubt: str | None = None
    ruler: RulerReading | None = None

    def __post_init__(self) -> None:
        if self.mm and not min(self.mm) > 0:
            raise ValueError(f"{self.mm} is not a spacing")

    @property
    def is_at_detector(self) -> bool:
        """Whether it gives lengths on the detector, which are larger than in the patient."""
        return self.doubt == "spacing_at_detector"


@dataclass(frozen=True)
class GivenSpacing:
    """Millimetres to a pixel that a person gave. ``source`` is the flag, or the table's row."""

    mm: Millimetres
    source: str = BY_FLAG

    def __post_init__(self) -> None:
        if not all(0 < side < np.inf for side in in_both_axes(self.mm)):
            raise ValueError(f"spacing must be a positive number of millimetres, not {self.mm}")


def in_both_axes(mm: Millimetres, pixel_aspect_ratio: float = 1) -> tuple[float, float]:
    """Return a given spacing as a pixel's width and height."""
    return mm if isinstance(mm, tuple) else (float(mm), float(mm) * pixel_aspect_ratio)
