#!/usr/bin/env python
"""Score the test predictions of the models that `cjl init` planned for skulls, chests and wings."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.io import LabelledFilm, read_isbi, read_labels
from cjl_mm.io.labels.own_schema import schema_of_labels
from cjl_mm.io.predictions import read_run_predictions
from cjl_mm.reporting import markdown_table

PLANNED_ROWS = dict(isbi="cjl-second-stage", chest="cjl", wings="cjl-second-stage")
ISBI19 = load_schema("isbi19")
ISBI_MM_PER_PIXEL, CHEST_MM_PER_PIXEL = 0.1, 0.7
HYBRIDGNET_ZOOM = 1024 / 512  # its errors are in pixels of films twice as large as these


def errors(benchmark: Path, films: Sequence[LabelledFilm], schema: Schema) -> np.ndarray:
    """Return the (films, landmarks, 2) offsets in pixels from the labels to the predictions."""
    (path,) = benchmark.glob(f"runs/*/{PLANNED_ROWS[benchmark.name]}/seed-0/test-predictions.json")
    by_stem = {Path(key).name: points for key, points in read_run_predictions(path)[0].items()}
    return np.array([by_stem[film.path.stem] - film.points(schema) for film in films])


def labelled_tests(table: Path) -> tuple[list[LabelledFilm], Schema]:
    schema = schema_of_labels(table)
    return [film for film in read_labels(table, schema) if film.split == "test"], schema


def figures(data: Path, runs: Path) -> dict[str, float]:
    found = {}
    for split in ("Test1", "Test2"):
        offsets = errors(runs / "isbi", read_isbi(data / "isbi2015", split.lower()), ISBI19)
        distances = ISBI_MM_PER_PIXEL * np.linalg.norm(offsets, axis=2)
        found[f"ISBI {split}, mm"] = distances.mean()
        found[f"ISBI {split}, % within 2 mm"] = 100 * np.mean(distances <= 2)

    films, schema = labelled_tests(data / "chest/labels.csv")
    offsets = errors(runs / "chest", films, schema)
    of_lungs_and_heart = offsets[:, ["clavicle" not in name for name in schema.names]]
    found["chest, mm"] = CHEST_MM_PER_PIXEL * np.linalg.norm(offsets, axis=2).mean()
    found["chest, squared error"] = np.mean((HYBRIDGNET_ZOOM * of_lungs_and_heart) ** 2)

    offsets = errors(runs / "wings", *labelled_tests(data / "wings/labels.csv"))
    return found | {"wings, px": np.linalg.norm(offsets, axis=2).mean()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds isbi2015/, chest/ and wings/")
    parser.add_argument(
        "--runs",
        type=Path,
        default=Path(__file__).with_suffix(""),
        help="holds the benchmarks isbi/, chest/ and wings/ (default: the stored ones)",
    )
    args = parser.parse_args()
    rows = [[name, f"{value:.3f}"] for name, value in figures(args.data, args.runs).items()]
    print(markdown_table(["test films", "figure"], rows))
