"""The text files of YOLO pose."""

import re
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.entries import ONE_INSTANCE, ParsedLabels, film_beside, numbered
from cjl_mm.io.tables.cells import NumberReader
from cjl_mm.io.text import read_text

_YOLO_LINE = re.compile(r"\d+(\s+[-+.\de]+){6}[-+.\de\s]*")
_LEAST_CONFIDENCE = 0.5
_YOLO_BOX = 5  # numbers before the points: the class, and the box's centre and size


_LEVELS_UP = 3  # from labels/train/a.txt to the data.yaml beside labels


class YoloSettings(msgspec.Struct):
    """What a ``data.yaml`` says of the points: their names by class, and their mirror images."""

    kpt_names: dict[int, list[str | int]] | list[str | int] = []
    flip_idx: list[int] = []

    def names(self, kind: int = 0) -> list[str]:
        """Return the names of one class's points, if there are any."""
        names = self.kpt_names
        return list(map(str, names.get(kind, ()) if isinstance(names, dict) else names))


def yolo_settings(labels: Path) -> YoloSettings:
    """Read the nearest YAML file that describes points, in or above a label file or folder."""
    labels = labels.absolute()
    for folder in [labels] * labels.is_dir() + [*labels.parents[:_LEVELS_UP]]:
        for path in sorted(folder.glob("*.y*ml")):
            if "kpt_shape" in (text := read_text(path)):
                try:
                    return _settings_in(text)
                except msgspec.DecodeError as error:
                    cause = str(error).splitlines()[0]
                    raise LabelError(f"{path}: cannot be read ({cause}); correct it") from error
    return YoloSettings()


@lru_cache(maxsize=1)  # each film has a label file of its own
def _settings_in(text: str) -> YoloSettings:
    return msgspec.yaml.decode(text, type=YoloSettings, strict=False)


def is_yolo(text: str) -> bool:
    """Tell whether a text starts with a class, a box and points."""
    return bool(_YOLO_LINE.fullmatch(text.strip().partition("\n")[0].strip()))


def parse_yolo(
    path: Path, text: str, schema: Schema | None, images: Path | None
) -> list[ParsedLabels]:
    """Read one instance's points, in shares of the film's size, with or without visibilities.

    They take their names from the ``data.yaml``, unless ``schema`` knows none of those.
    """
    line, *others = text.strip().splitlines()
    if others:
        raise LabelError(f"{path}: has {1 + len(others)} lines; {ONE_INSTANCE}")
    number = NumberReader((), ".")
    values = np.array([number(cell, str(path)) for cell in line.split()[_YOLO_BOX:]])
    shares = _points(values)
    if shares is None:
        raise LabelError(f"{path}: is not YOLO's class, box and points; export the labels again")
    if (shares > 1.5).any():
        raise LabelError(f"{path}: YOLO needs shares of the film's size; export the labels again")
    shares[~shares.any(axis=1)] = np.nan
    film, size = film_beside(path, path.name, images)
    points = shares * size - 0.5  # YOLO counts from a pixel's corner, we from its centre
    marks = numbered(points.tolist(), str(path))
    names = yolo_settings(path).names(int(line.split()[0]))
    is_known = schema is None or any(schema.find(name) is not None for name in names)
    if is_known and len(names) == len(marks):
        marks = [mark._replace(name=name) for mark, name in zip(marks, names, strict=True)]
    return [ParsedLabels(str(film), marks, declared_size=size)]


def _points(values: np.ndarray) -> np.ndarray | None:
    """Return (K, 2) shares from pairs or triples of numbers, with NaN for a point that is not set.

    A label's third number is its visibility. A prediction's is its confidence, and the box's own
    confidence may follow. Where pairs would fit too, most confidences exceed nearly all shares.
    """
    triples = values[: len(values) // 3 * 3].reshape(-1, 3)
    third = triples[:, 2]
    if len(values) % 3 == 0 and np.isin(third, (0, 1, 2)).all():
        return np.where(third[:, None] > 0, triples[:, :2], np.nan)
    could_be_pairs = len(values) % 2 == 0
    is_confident = np.median(third) > np.quantile(triples[:, :2], 0.9)
    if len(values) % 3 < 2 and (is_confident or not could_be_pairs) and third.max() <= 1:
        return np.where(third[:, None] >= _LEAST_CONFIDENCE, triples[:, :2], np.nan)
    return values.reshape(-1, 2) if could_be_pairs else None
