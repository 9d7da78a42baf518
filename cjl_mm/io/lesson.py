"""Landmarks that were learned from a few films, as a model folder keeps them."""

import io
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ModelError
from cjl_mm.io.atomic import sha256_of, write_atomically
from cjl_mm.io.films.identity import FilmIdentity
from cjl_mm.json_format import JsonFormat

_FORMAT = JsonFormat("lesson", 1, ModelError, "copy the model again, or run `cjl adapt`", indent=1)
LESSON_FILE, FEATURES_FILE, _ARRAYS_FILE = "learned.json", "features.onnx", "learned.npz"
LESSON_FILES = LESSON_FILE, FEATURES_FILE, _ARRAYS_FILE


@dataclass(frozen=True)
class Regressors:
    """The weights that find K learned landmarks. Lengths are in the pixels of an aligned view.

    Args:
        view_size: That view's width and height.
        anchors: Where the (A, 2) landmarks of the model's networks usually lie. A may be 0.
        shape: Where the (K, 2) learned ones do.
        heatmap_weights: Without anchors, these turn a whole film's features into K heatmaps.
        cascades: The (K, stages, D + 1, 2) weights that turn a descriptor into a step.
        step_shares: How much of the cascade's move away from the first guess each landmark takes.
        regions: The (K, 2, 2) matrices of the 90 % ellipses, NaN where the films were too few.
    """

    view_size: np.ndarray
    anchors: np.ndarray
    shape: np.ndarray
    heatmap_weights: np.ndarray
    cascades: np.ndarray
    step_shares: np.ndarray
    regions: np.ndarray


class Lesson(NamedTuple):
    """The landmarks that a model has learned from a few films.

    Args:
        name: The model's name.
        schema: The model's whole schema, with the landmarks that its networks find.
        landmarks: The names of those that were learned.
        trained_films: Digests of the films that they were learned from.
    """

    name: str
    schema: Schema
    landmarks: tuple[str, ...]
    regressors: Regressors
    trained_films: tuple[FilmIdentity, ...]


def write_lesson(folder: Path, lesson: Lesson, features: Path) -> None:
    """Store a lesson, with a copy of the network whose features it was learned from."""
    np.savez(arrays := io.BytesIO(), **vars(lesson.regressors))
    write_atomically(folder / _ARRAYS_FILE, arrays.getvalue())
    write_atomically(folder / FEATURES_FILE, features.read_bytes())
    stored = dict(
        name=lesson.name,
        landmarks=lesson.landmarks,
        sha256={name: sha256_of(folder / name) for name in (FEATURES_FILE, _ARRAYS_FILE)},
        schema=lesson.schema.to_dict(),
        trained_films=lesson.trained_films,
    )
    write_atomically(folder / LESSON_FILE, _FORMAT.dumps(stored))


def read_lesson(folder: Path) -> Lesson | None:
    """Return a model folder's lesson, if it has one."""
    if not any((folder / name).exists() for name in LESSON_FILES):
        return None
    with _FORMAT.reading(folder / LESSON_FILE) as stored:
        for path in (folder / FEATURES_FILE, folder / _ARRAYS_FILE):
            if not path.is_file() or sha256_of(path) != stored["sha256"][path.name]:
                raise ModelError(f"{path}: missing or damaged; {_FORMAT.remedy}")
        with np.load(folder / _ARRAYS_FILE) as arrays:
            regressors = Regressors(*(arrays[field.name] for field in fields(Regressors)))
        schema = Schema.from_dict(stored["schema"])
        if len(schema.indices(stored["landmarks"])) != len(regressors.shape):
            raise ValueError("the landmarks do not fit the weights")
        films = msgspec.convert(stored["trained_films"], tuple[FilmIdentity, ...])
        return Lesson(str(stored["name"]), schema, tuple(stored["landmarks"]), regressors, films)
