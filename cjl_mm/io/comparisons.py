"""A file of every test film's predicted and reference points, for statistics after a run."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.atomic import write_atomically
from cjl_mm.json_format import JsonFormat
from cjl_mm.scoring import Comparison

_FORMAT = JsonFormat("films_file", 1, LabelError, "remove it and test again")
_POINTS = ("predicted", "reference")


def plain_points(points: np.ndarray, digits: int = 3) -> list[list[float | None]]:
    """Return points as rounded lists, with None for NaN, which JSON lacks."""
    return [[round(x, digits) if np.isfinite(x) else None for x in row] for row in points.tolist()]


def write_comparisons(path: str | Path, films: Sequence[Comparison], schema: Schema) -> None:
    """Write a ``films_file``, which holds each film's predicted and reference points."""
    rows = [
        vars(film) | {key: plain_points(getattr(film, key)) for key in _POINTS} for film in films
    ]
    write_atomically(path, _FORMAT.dumps(dict(schema=schema.to_dict(), films=rows)))


def read_comparisons(path: Path) -> tuple[list[Comparison], Schema]:
    """Read a ``films_file``, and return its films and their schema."""
    with _FORMAT.reading(path) as stored:
        films = msgspec.convert(
            stored["films"], list[Comparison], dec_hook=lambda _, rows: np.array(rows, float)
        )
        return films, Schema.from_dict(stored["schema"])
