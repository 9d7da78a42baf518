"""ISBI 2015 and Aariz in their official layouts. The reference is the mean of two labellers."""

import csv
import os
from pathlib import Path

from cjl_mm.exceptions import LabelError
from cjl_mm.io.films import find_films
from cjl_mm.io.labels.film_files import read_aariz_labels, read_isbi_labels
from cjl_mm.io.labels.record import LabelledFilm, Point
from cjl_mm.io.text import read_text

ISBI_DEVICE = "ISBI 2015"
ISBI_SPLITS = {"train": "TrainingData", "test1": "Test1Data", "test2": "Test2Data"}
AARIZ_SPLITS = ("train", "valid", "test")
AARIZ_DEVICE_TABLE = "cephalogram_machine_mappings.csv"
_LABELLERS = ("senior", "junior")


def default_data_root() -> Path:
    """The folder that holds ``isbi2015/`` and ``aariz/``."""
    return Path(os.environ.get("CJL_DATA") or "data")


def read_isbi(root: Path, split: str) -> list[LabelledFilm]:
    """The films of ``train``, ``test1`` or ``test2``; none if the split's folder is absent."""
    films = []
    for path in find_films(root / "RawImage" / ISBI_SPLITS[split]):
        labels = {
            who: read_isbi_labels(root / f"400_{who}" / f"{path.stem}.txt") for who in _LABELLERS
        }
        films.append(LabelledFilm(path, _mean(labels), (0.1, 0.1), ISBI_DEVICE, split, labels))
    return films


def read_aariz(root: Path, split: str) -> list[LabelledFilm]:
    """The films of ``train``, ``valid`` or ``test``; none if the split's folder is absent."""
    paths = find_films(root / split / "Cephalograms")
    devices = _read_devices(root / AARIZ_DEVICE_TABLE) if paths else {}
    folder = root / split / "Annotations" / "Cephalometric Landmarks"
    films = []
    for path in paths:
        if path.stem not in devices:
            raise LabelError(f"{root / AARIZ_DEVICE_TABLE}: has no row for {path.name}; add one")
        device, spacing = devices[path.stem]
        labels = {
            who: read_aariz_labels(folder / f"{who.title()} Orthodontists" / f"{path.stem}.json")
            for who in _LABELLERS
        }
        films.append(LabelledFilm(path, _mean(labels), (spacing, spacing), device, split, labels))
    return films


def reporting_name(film: LabelledFilm) -> str:
    """The name under which a film is reported: published results keep ISBI's splits apart."""
    return f"ISBI {film.split.title()}" if film.device == ISBI_DEVICE else film.device


def _read_devices(path: Path) -> dict[str, tuple[str, float]]:
    rows = csv.DictReader(read_text(path).splitlines())
    try:
        return {row["cephalogram_id"]: (row["machine"], float(row["pixel_size"])) for row in rows}
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise LabelError(
            f"{path}, line {rows.line_num}: needs cephalogram_id, machine and a pixel_size, "
            "parted by commas; restore the official file"
        ) from error


def _mean(labels: dict[str, dict[str, Point]]) -> dict[str, Point]:
    """A landmark that only one of the two has labelled counts as missing."""
    senior, junior = labels.values()
    return {
        name: ((x + junior[name][0]) / 2, (y + junior[name][1]) / 2)
        for name, (x, y) in senior.items()
        if name in junior
    }
