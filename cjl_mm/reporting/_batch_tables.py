"""The two tables that sum up a folder of results."""

from collections.abc import Iterable
from dataclasses import astuple

from cjl_mm.io import Result
from cjl_mm.reporting.csv_table import CsvTable

TABLE_FILES = ("landmarks.csv", "measurements.csv")


def batch_tables(results: Iterable[Result]) -> dict[str, CsvTable]:
    """Return the tables by the names of their files."""
    landmarks = CsvTable("image", "landmark", "x", "y", "major", "minor", "angle", "review")
    measurements = CsvTable(
        "image", "measurement", "value", "unit", "class", "low", "high", "in_doubt"
    )
    for result in results:
        for point in result.landmarks:
            ellipse = astuple(point.ellipse) if point.ellipse else (None,) * 3
            landmarks.add(result.image, point.name, point.x, point.y, *ellipse, point.review)
        for measured in result.measurements:
            value = measured.name, measured.value, measured.unit, measured.category
            interval = measured.interval or (None, None)
            measurements.add(result.image, *value, *interval, measured.in_doubt)
    return dict(zip(TABLE_FILES, (landmarks, measurements), strict=True))
