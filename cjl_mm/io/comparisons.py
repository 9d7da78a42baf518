"""A file of every test film's predicted and reference points, for statistics after a run."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cjl_mm.anatomy.schema import Schema
from cjl_mm.anatomy.scoring import Comparison
from cjl_mm.exceptions import LabelError
from cjl_mm.io.atomic import write_atomically

FORMAT_VERSION = 1
_POINTS = ("predicted", "reference")


def plain_points(points: np.ndarray, digits: int = 3) -> list[list[float | None]]:
    """As JSON can hold them: it has no NaN."""
    return [[round(x, digits) if np.isfinite(x) else None for x in row] for row in points.tolist()]


def write_comparisons(path: str | Path, films: Sequence[Comparison], schema: Schema) -> None:
    rows = [
        vars(film) | {key: plain_points(getattr(film, key)) for key in _POINTS} for film in films
    ]
    stored = dict(format_version=FORMAT_VERSION, schema=schema.to_dict(), films=rows)
    write_atomically(path, json.dumps(stored) + "\n")


def read_comparisons(path: Path) -> tuple[list[Comparison], Schema]:
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format_version"]) > FORMAT_VERSION:
            raise LabelError(f"{path}: its format version {version} is too new; upgrade cjl_mm")
        for row in stored["films"]:
            row.update({key: np.array(row[key], float) for key in _POINTS})
            row["spacing_mm"] = row["spacing_mm"] and tuple(row["spacing_mm"])
        return [Comparison(**row) for row in stored["films"]], Schema.from_dict(stored["schema"])
    except (KeyError, TypeError, ValueError) as error:
        raise LabelError(f"{path}: damaged ({error!r}); remove it and test again") from error
