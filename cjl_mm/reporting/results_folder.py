"""The files that ``cjl predict`` leaves."""

import csv
import io
import json
from collections.abc import Collection
from dataclasses import astuple
from itertools import count
from pathlib import Path

import numpy as np

from cjl_mm.exceptions import LabelError
from cjl_mm.io.atomic import atomic_path, write_atomically
from cjl_mm.io.films.finder import OVERLAY_SUFFIX
from cjl_mm.io.results import Result, read_result
from cjl_mm.reporting.overlay import draw_overlay

FORMATS = ("json", "csv", "png")
_COLUMNS = ("image", "landmark", "x", "y", "major", "minor", "angle", "review")


class ResultsFolder:
    """Writes each film's files as it comes, and the batch's table on leaving a ``with`` block."""

    def __init__(self, folder: Path, formats: Collection[str] = FORMATS) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.formats = formats
        self._stems: set[str] = set()
        self._table = io.StringIO()
        self._rows = csv.writer(self._table)
        self._rows.writerow(_COLUMNS)

    def __enter__(self) -> "ResultsFolder":
        return self

    def __exit__(self, *_: object) -> None:
        # Also after an interruption: the finished films keep their rows.
        if "csv" in self.formats and self._stems:
            table = self._table.getvalue().encode(errors="replace")
            write_atomically(self.folder / "landmarks.csv", table)

    def add(self, film: np.ndarray, result: Result) -> None:
        stem = self._claim_stem(result)
        if "json" in self.formats:
            write_atomically(
                self.folder / f"{stem}.json", json.dumps(result.to_dict(), indent=1) + "\n"
            )
        for each in result.landmarks:
            names = map(_as_text, (result.image or stem, each.name))
            ellipse = astuple(each.ellipse) if each.ellipse else ("",) * 3
            self._rows.writerow([*names, each.x, each.y, *ellipse, str(each.review).lower()])
        if "png" in self.formats:
            with atomic_path(self.folder / f"{stem}{OVERLAY_SUFFIX}") as partial:
                draw_overlay(film, result).save(partial, compress_level=1)

    def _claim_stem(self, result: Result) -> str:
        """The film's own stem, or STEM-2, STEM-3, … if that belongs to another film."""
        base = Path(result.image or "film").stem
        stems = (base if number == 1 else f"{base}-{number}" for number in count(1))
        stem = next(each for each in stems if self._is_free(each, result))
        self._stems.add(stem.casefold())
        return stem

    def _is_free(self, stem: str, result: Result) -> bool:
        path = self.folder / f"{stem}.json"
        if stem.casefold() in self._stems:
            return False
        try:
            return not path.exists() or read_result(path).image_sha256 == result.image_sha256
        except LabelError:
            return False  # somebody else's file


def _as_text(name: str) -> str:
    """Keep a spreadsheet from taking a name for a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
