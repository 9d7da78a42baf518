"""ISBI 2015 and Aariz in their official layouts. The reference is the mean of two labellers."""

import csv
import json
import os
from pathlib import Path

import numpy as np

from cjl_mm.anatomy.schema import load_schema
from cjl_mm.io.labels.record import LabelledFilm, Point

ISBI_DEVICE = "ISBI 2015"
ISBI_SPLITS = {"train": "TrainingData", "test1": "Test1Data", "test2": "Test2Data"}
AARIZ_SPLITS = ("train", "valid", "test")


def default_data_root() -> Path:
    """The folder that holds ``isbi2015/`` and ``aariz/``."""
    return Path(os.environ.get("CJL_DATA") or "data")


def read_isbi(root: Path, split: str) -> list[LabelledFilm]:
    """The films of ``train``, ``test1`` or ``test2``; none if the split's folder is absent."""
    names = load_schema("isbi19").names
    films = []
    for path in sorted((root / "RawImage" / ISBI_SPLITS[split]).glob("[0-9]*")):
        labels = {}
        for who in ("senior", "junior"):
            rows = np.loadtxt(root / f"400_{who}" / f"{path.stem}.txt", delimiter=",", max_rows=19)
            labels[who] = {name: (x, y) for name, (x, y) in zip(names, rows.tolist(), strict=True)}
        films.append(LabelledFilm(path, _mean(labels), (0.1, 0.1), ISBI_DEVICE, split, labels))
    return films


def read_aariz(root: Path, split: str) -> list[LabelledFilm]:
    """The films of ``train``, ``valid`` or ``test``; none if the split's folder is absent."""
    paths = sorted((root / split / "Cephalograms").glob("*"))
    if not paths:
        return []
    schema = load_schema("aariz29")
    with (root / "cephalogram_machine_mappings.csv").open() as file:
        machines = {row["cephalogram_id"]: row for row in csv.DictReader(file)}
    films = []
    for path in paths:
        labels = {}
        for who in ("senior", "junior"):
            folder = root / split / "Annotations" / "Cephalometric Landmarks"
            file_path = folder / f"{who.title()} Orthodontists" / f"{path.stem}.json"
            labels[who] = {
                schema.names[schema.index(each["symbol"])]: (each["value"]["x"], each["value"]["y"])
                for each in json.loads(file_path.read_bytes())["landmarks"]
            }
        row = machines[path.stem]
        spacing = float(row["pixel_size"])
        films.append(
            LabelledFilm(path, _mean(labels), (spacing, spacing), row["machine"], split, labels)
        )
    return films


def _mean(labels: dict[str, dict[str, Point]]) -> dict[str, Point]:
    senior, junior = labels.values()
    return {name: tuple(np.mean([senior[name], junior[name]], axis=0).tolist()) for name in senior}
