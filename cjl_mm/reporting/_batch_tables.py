"""The two tables that sum up a folder of results."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple

from cjl_mm.io import Result


def _landmark_rows(results: Iterable[Result]) -> Iterator[tuple[object, ...]]:
    yield "image", "landmark", "x", "y", "major", "minor", "angle", "review"
    for result in results:
        for point in result.landmarks:
            ellipse = astuple(point.ellipse) if point.ellipse else (None,) * 3
            yield result.image, point.name, point.x, point.y, *ellipse, point.review


def _measurement_rows(results: Iterable[Result]) -> Iterator[tuple[object, ...]]:
    yield "image", "measurement", "value", "unit", "class", "low", "high", "in_doubt"
    for result in results:
        for measured in result.measurements:
            value = measured.name, measured.value, measured.unit, measured.category
            interval = measured.interval or (None, None)
            yield result.image, *value, *interval, measured.in_doubt


# Rows are made one by one, so that a large folder needs no more memory than a small one.
ROWS_BY_TABLE = {"landmarks.csv": _landmark_rows, "measurements.csv": _measurement_rows}
