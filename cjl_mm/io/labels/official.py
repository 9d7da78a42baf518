"""ISBI 2015 and Aariz in their official layouts. The reference is the mean of two labellers."""

import csv
import os
from pathlib import Path

from cjl_mm.anatomy import load_schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.films.finder import find_films
from cjl_mm.io.labels.entries import LabelledFilm, Report, refuse
from cjl_mm.io.labels.files import read_label_file
from cjl_mm.io.text import read_text

ISBI_DEVICE = "ISBI 2015"
ISBI_SPLITS = {"train": "TrainingData", "test1": "Test1Data", "test2": "Test2Data"}
AARIZ_SPLITS = ("train", "valid", "test")
AARIZ_DEVICE_TABLE = "cephalogram_machine_mappings.csv"
_ISBI_LABELS = "AnnotationsByMD"  # as the archive unpacks; copies often leave this folder out
_LABELLERS = ("senior", "junior")
_SCHEMA = load_schema("aariz29")


def default_data_root() -> Path:
    """Return the folder that holds ``isbi2015/`` and ``aariz/``: ``$CJL_DATA`` or ``data``."""
    return Path(os.environ.get("CJL_DATA") or "data")


def read_official(folder: Path, report: Report = refuse) -> list[LabelledFilm]:
    """Read all films of a data root, of one public data set, or of one split of Aariz."""
    if (folder / "Cephalograms").is_dir():
        return read_aariz(folder.resolve().parent, folder.resolve().name, report)
    films = []
    for root in (folder, folder / "isbi2015", folder / "aariz"):
        films += [film for split in ISBI_SPLITS for film in read_isbi(root, split, report)]
        films += [film for split in AARIZ_SPLITS for film in read_aariz(root, split, report)]
    return films


def labels_without_a_film(folder: Path) -> list[Path]:
    """Return one official label file for each film that is absent from a folder."""
    isbi = [
        (labels, labels.parents[labels.parent.name == _ISBI_LABELS] / "RawImage")
        for labels in folder.rglob("400_senior")
    ]
    aariz = [
        (labels, labels.parent.parent / "Cephalograms")
        for labels in folder.rglob("Annotations/Cephalometric Landmarks")
    ]
    orphans: dict[tuple[Path, str], Path] = {}
    for labels, films in isbi + aariz:
        stems = {path.stem for path in find_films(films)}
        files = (*labels.glob("[!.]*.txt"), *labels.glob("*/[!.]*.json"))
        orphans |= {(films, path.stem): path for path in sorted(files) if path.stem not in stems}
    return sorted(orphans.values())


def read_isbi(root: Path, split: str, report: Report = refuse) -> list[LabelledFilm]:
    """Read ISBI 2015's ``train``, ``test1`` or ``test2``. An absent split has no films."""
    films = []
    labels = root / _ISBI_LABELS if (root / _ISBI_LABELS / "400_senior").is_dir() else root
    for path in find_films(root / "RawImage" / ISBI_SPLITS[split]):
        files = [labels / f"400_{who}" / f"{path.stem}.txt" for who in _LABELLERS]
        films += _labelled(path, files, 0.1, ISBI_DEVICE, split, report)
    return films


def read_aariz(root: Path, split: str, report: Report = refuse) -> list[LabelledFilm]:
    """Read Aariz's ``train``, ``valid`` or ``test``. An absent split has no films."""
    paths = find_films(root / split / "Cephalograms")
    devices = _read_devices(root / AARIZ_DEVICE_TABLE) if paths else {}
    folder = root / split / "Annotations" / "Cephalometric Landmarks"
    films = []
    for path in paths:
        if path.stem not in devices:
            report(f"{root / AARIZ_DEVICE_TABLE}: has no row for {path.name}; add one")
            continue
        files = [
            folder / f"{who.title()} Orthodontists" / f"{path.stem}.json" for who in _LABELLERS
        ]
        films += _labelled(path, files, *devices[path.stem], split, report)
    return films


def reporting_name(film: LabelledFilm) -> str:
    """Return the device that a film is reported under. ISBI's splits stay apart, as published."""
    return f"ISBI {film.split.title()}" if film.device == ISBI_DEVICE else film.device


def _read_devices(path: Path) -> dict[str, tuple[float, str]]:
    rows = csv.DictReader(read_text(path).splitlines())
    try:
        return {row["cephalogram_id"]: (float(row["pixel_size"]), row["machine"]) for row in rows}
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise LabelError(
            f"{path}, line {rows.line_num}: needs cephalogram_id, machine and a pixel_size, "
            "parted by commas; restore the official file"
        ) from error


def _labelled(
    path: Path, files: list[Path], spacing: float, device: str, split: str, report: Report
) -> list[LabelledFilm]:
    """Return the film, unless a label file is faulty. Both labellers must have set a landmark."""
    read = [film for file in files for film in read_label_file(file, _SCHEMA, report)]
    if len(read) != len(files):
        return []
    senior, junior = (film.landmarks for film in read)
    mean = {
        name: ((x + junior[name][0]) / 2, (y + junior[name][1]) / 2)
        for name, (x, y) in senior.items()
        if name in junior
    }
    both = dict(senior=senior, junior=junior)
    return [LabelledFilm(path, mean, (spacing, spacing), device, split, both, read[0].origins)]
