"""The files that ``cjl predict`` leaves."""

from collections.abc import Collection
from dataclasses import astuple
from itertools import count
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.io import OVERLAY_SUFFIX, Result, write_result
from cjl_mm.reporting._svg import write_svg
from cjl_mm.reporting.csv_table import CsvTable
from cjl_mm.reporting.labelme import write_labelme
from cjl_mm.reporting.overlay import draw_overlay
from cjl_mm.reporting.pdf import write_report
from cjl_mm.reporting.png import write_png

FORMATS = ("json", "csv", "png", "pdf", "labelme", "svg")
_FILE_NAMES = dict(
    json="{}.json",
    png="{}" + OVERLAY_SUFFIX,
    pdf="{}.report.pdf",
    labelme="labelme/{}.png",
    svg="{}.tracing.svg",
)


class ResultsFolder:
    """Write each film's files as it comes, and the batch's tables on leaving a ``with`` block."""

    def __init__(self, folder: Path, schema: Schema, formats: Collection[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.schema = schema
        self.formats = formats
        self._stems: set[str] = set()
        self._landmarks = CsvTable(
            "image", "landmark", "x", "y", "major", "minor", "angle", "review"
        )
        self._measurements = CsvTable(
            "image", "measurement", "value", "unit", "class", "low", "high", "in_doubt"
        )

    def __enter__(self) -> "ResultsFolder":
        return self

    def __exit__(self, *_: object) -> None:
        # Also after an interruption: the finished films keep their rows.
        if "csv" in self.formats and self._stems:
            self._landmarks.save(self.folder / "landmarks.csv")
            self._measurements.save(self.folder / "measurements.csv")

    def add(self, film: np.ndarray, result: Result) -> None:
        """Write one film's files, and keep its rows for the tables."""
        stem = self._claim_stem(result)
        if "json" in self.formats:
            write_result(self._path("json", stem), result)
        self._add_rows(result)
        for_labelme = self._path("labelme", stem).with_suffix(".json")
        # One that exists may hold a user's corrections.
        if "labelme" in self.formats and not for_labelme.exists():
            write_labelme(for_labelme, film, result)
        if "svg" in self.formats:
            write_svg(self._path("svg", stem), film, result, self.schema)
        if "png" not in self.formats and "pdf" not in self.formats:
            return
        overlay = draw_overlay(film, result, self.schema)
        if "png" in self.formats:
            write_png(self._path("png", stem), overlay, result)
        if "pdf" in self.formats:
            write_report(self._path("pdf", stem), overlay, result, self.schema)

    def _add_rows(self, result: Result) -> None:
        for point in result.landmarks:
            ellipse = astuple(point.ellipse) if point.ellipse else (None,) * 3
            self._landmarks.add(result.image, point.name, point.x, point.y, *ellipse, point.review)
        for measurement in result.measurements:
            low, high = measurement.interval or (None, None)
            self._measurements.add(
                result.image,
                measurement.name,
                measurement.value,
                measurement.unit,
                measurement.category,
                low,
                high,
                measurement.in_doubt,
            )

    def _claim_stem(self, result: Result) -> str:
        """Take the film's own stem, or STEM-2, STEM-3, … if that belongs to another film."""
        base = Path(result.image or "film").stem
        stems = (base if number == 1 else f"{base}-{number}" for number in count(1))
        stem = next(candidate for candidate in stems if self._is_free(candidate, result))
        self._stems.add(stem.casefold())
        return stem

    def _is_free(self, stem: str, result: Result) -> bool:
        """Tell whether all files of a stem are this film's. Each format holds its film's digest."""
        if stem.casefold() in self._stems:
            return False
        paths = [self._path(kind, stem) for kind in _FILE_NAMES]
        digest = (result.image_sha256 or "").encode()
        return all(digest and digest in path.read_bytes() for path in paths if path.exists())

    def _path(self, kind: str, stem: str) -> Path:
        return self.folder / _FILE_NAMES[kind].format(stem)
