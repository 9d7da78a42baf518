"""The text files of YOLO pose."""

import re
from pathlib import Path

import numpy as np

from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.entries import Entry, film_beside, numbered
from cjl_mm.io.text import NumberReader

_YOLO_LINE = re.compile(r"\d+(\s+[-+.\de]+){10}[-+.\de\s]*")
_YOLO_BOX = 5  # numbers before the points: the class, and the box's centre and size


def is_yolo(text: str) -> bool:
    """Tell whether a text starts with a class, a box and points."""
    return bool(_YOLO_LINE.fullmatch(text.strip().partition("\n")[0].strip()))


def parse_yolo(path: Path, text: str) -> list[Entry]:
    """Read one head's points, in shares of the film's size, with or without their visibilities."""
    line, *others = text.strip().splitlines()
    if others:
        raise LabelError(f"{path}: has {1 + len(others)} lines; keep the one of the head")
    number = NumberReader((), ".")
    values = np.array([number(cell, str(path)) for cell in line.split()[_YOLO_BOX:]])
    if len(values) % 3 == 0 and np.isin(values[2::3], (0, 1, 2)).all():
        shares = np.where(values[2::3, None] > 0, values.reshape(-1, 3)[:, :2], np.nan)
    elif len(values) % 2 == 0:
        shares = values.reshape(-1, 2)
    else:
        raise LabelError(f"{path}: is not YOLO's class, box and points; export the labels again")
    if (shares > 1.5).any():
        raise LabelError(f"{path}: YOLO needs shares of the film's size; export the labels again")
    shares[~shares.any(axis=1)] = np.nan
    film, size = film_beside(path, path.name)
    points = shares * size - 0.5  # YOLO counts from a pixel's corner, we from its centre
    return [Entry(str(film), numbered(points.tolist(), str(path)), declared_size=size)]
