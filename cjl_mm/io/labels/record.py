"""What the label readers pass around."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError, SchemaError

Point = tuple[float, float]
# Hears of each fault, as one line. If it returns, reading goes on without the faulty part.
Report = Callable[[str], None]


def refuse(fault: str) -> NoReturn:
    """Raise ``LabelError``. This is the ``Report`` that stops at the first fault."""
    raise LabelError(fault)


@dataclass(frozen=True)
class LabelledFilm:
    """A film and its reference landmarks, by their names in the schema that read them."""

    path: Path
    landmarks: dict[str, Point]
    spacing_mm: tuple[float, float] | None = None
    device: str = "unknown"
    split: str = ""
    by_labeller: dict[str, dict[str, Point]] = field(default_factory=dict, compare=False)
    origins: dict[str, str] = field(default_factory=dict, compare=False)  # file and line

    def points(self, schema: Schema) -> np.ndarray:
        """Return the (K, 2) landmarks in a schema's order, with NaN where one is not labelled."""
        points = np.full((len(schema), 2), np.nan)
        for name, point in self.landmarks.items():
            if (index := schema.find(name)) is not None:
                points[index] = point
        return points


class Mark(NamedTuple):
    """A point under the name that the file gives it."""

    name: str
    x: float
    y: float
    origin: str


@dataclass
class Entry:
    """One film's labels as a file has them. ``image`` is relative to that file."""

    image: str
    marks: list[Mark]
    spacing_mm: tuple[float, float] | None = None
    device: str = "unknown"
    split: str = ""

    def to_film(self, label_file: Path, schema: Schema, report: Report) -> LabelledFilm:
        """Match the points with a schema's landmarks, and report those that cannot be used."""
        landmarks: dict[str, Point] = {}
        origins: dict[str, str] = {}
        for spelling, x, y, origin in self.marks:
            try:
                name = schema.names[schema.index(spelling)]
            except SchemaError as error:
                report(f"{origin}: {error}")
                continue
            if name in landmarks:
                report(f"{origin}: {name} is given twice for {self.image}; keep one")
            elif np.isinf([x, y]).any():
                report(f"{origin}: {name} has no finite position; correct or remove it")
            # Tools write the origin, or (-1, -1), for a landmark that is not set.
            elif not np.isnan([x, y]).any() and (x, y) not in ((0, 0), (-1, -1)):
                landmarks[name], origins[name] = (x, y), origin
        path = label_file.parent / self.image.replace("\\", "/")
        return LabelledFilm(
            path, landmarks, self.spacing_mm, self.device, self.split, origins=origins
        )
