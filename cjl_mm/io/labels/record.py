"""What every label reader returns."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cjl_mm.anatomy.schema import Schema

Point = tuple[float, float]


@dataclass(frozen=True)
class LabelledFilm:
    """A film and its reference landmarks, by their names in the schema that read them."""

    path: Path
    landmarks: dict[str, Point]
    spacing_mm: tuple[float, float] | None = None
    device: str = "unknown"
    split: str = ""
    by_labeller: dict[str, dict[str, Point]] = field(default_factory=dict)

    def points(self, schema: Schema) -> np.ndarray:
        """The (K, 2) landmarks in a schema's order, NaN where one is not labelled."""
        points = np.full((len(schema), 2), np.nan)
        for name, point in self.landmarks.items():
            if (index := schema.find(name)) is not None:
                points[index] = point
        return points
