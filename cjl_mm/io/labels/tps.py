"""The TPS files of tpsDig."""

import math
import re
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels.entries import Mark, ParsedLabels, film_beside, numbered
from cjl_mm.io.tables.cells import NumberReader

CURVE_NAME = re.compile(r"curve\d+")  # its points are curve1_1, curve1_2 and so on

_TPS_START = re.compile(r"^[ \t]*LM *= *([0-9]{1,9})", re.I | re.M)
_CURVE_START = re.compile(r"^[ \t]*POINTS *= *([0-9]{1,9})", re.I | re.M)


def is_tps(text: str) -> bool:
    """Tell whether a text holds a TPS record."""
    return bool(_TPS_START.search(text))


def parse_tps(
    path: Path, text: str, schema: Schema | None, images: Path | None
) -> list[ParsedLabels]:
    """Read TPS records, whose y counts up from the film's bottom row.

    The points of their curves follow the landmarks, unless ``schema`` has no place for them.
    """
    entries, curves = [], []
    for index, (count, record) in enumerate(_blocks(_TPS_START, text), start=1):
        origin = f"{path}, record {index}"
        pairs = (line.partition("=") for line in record.splitlines())
        fields = {key.strip().upper(): value.strip() for key, _, value in pairs}
        # tpsDig writes the film's whole path on the machine where it was labelled.
        image = re.split(r"[/\\]", fields.get("IMAGE") or path.name)[-1]
        landmarks = _points(f"LM={count}", count, record, origin)
        film, size = film_beside(path, image, images)
        blocks = _blocks(_CURVE_START, record)
        on_curves = [_points(f"POINTS={it}", it, rows, origin) for it, rows in blocks]
        for points in (landmarks, *on_curves):
            points[:, 1] = size[1] - 1 - points[:, 1]
        scale = NumberReader((), ".")(fields.get("SCALE", "").replace(",", "."), origin)
        spacing = (scale, scale) if 0 < scale < math.inf else None
        marks = numbered(landmarks.tolist(), origin)
        entries.append(ParsedLabels(str(film), marks, spacing, declared_size=size))
        curves.append((origin, on_curves))
    counts = [
        _usual_count([its for _, its in curves], it)
        for it in range(max(len(its) for _, its in curves))
    ]
    for entry, (origin, on_curves) in zip(entries, curves, strict=True):
        if on_curves:
            _add_curves(entry, _curve_marks(on_curves, counts, origin), schema)
    return entries


def _blocks(start: re.Pattern[str], text: str) -> list[tuple[int, str]]:
    _, *parts = start.split(text)
    return [(int(count), rest) for count, rest in zip(parts[::2], parts[1::2], strict=True)]


def _points(header: str, count: int, block: str, origin: str) -> np.ndarray:
    lines = [line for line in block.splitlines()[1:] if line.strip()]
    rows = [line.replace(",", ".").split() for line in lines[:count]]
    if len(rows) != count or any(len(row) != 2 for row in rows):
        raise LabelError(f"{origin}: {header} needs as many lines of x and y; correct it")
    number = NumberReader((), ".")
    points = np.array([[number(cell, origin) for cell in row] for row in rows]).reshape(-1, 2)
    points[(points < 0).any(axis=1)] = np.nan  # tpsDig's mark for a missing landmark
    return points


def _usual_count(records: list[list[np.ndarray]], curve: int) -> int:
    return int(np.median([len(curves[curve]) for curves in records if curve < len(curves)]))


def _curve_marks(curves: list[np.ndarray], counts: list[int], origin: str) -> list[Mark]:
    """Name the points of a record's curves. One with an unusual number of them is resampled."""
    marks = []
    for number, (points, count) in enumerate(zip(curves, counts, strict=False), start=1):
        if len(points) != count and len(points):
            along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
            evenly = np.linspace(0, along[-1], count)
            points = np.stack([np.interp(evenly, along, axis) for axis in points.T], axis=1)
        marks += [
            it._replace(name=f"curve{number}_{it.name}") for it in numbered(points.tolist(), origin)
        ]
    return marks


def _add_curves(entry: ParsedLabels, on_curves: list[Mark], schema: Schema | None) -> None:
    marks = entry.marks + on_curves
    if schema is None or all(schema.find(mark.name) is not None for mark in marks):
        entry.marks = marks
    elif len(schema) == len(marks):  # it has its own names for them
        entry.marks = [it._replace(name=name) for it, name in zip(marks, schema.names, strict=True)]
    else:
        entry.left_out += ("the curves",)
