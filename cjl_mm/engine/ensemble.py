"""Test the mean of several predictions of each film: from several checkpoints, or augmented."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from mmengine import Config, DefaultScope
from mmengine.dist import is_main_process
from mmpose.registry import DATASETS

from cjl_mm.anatomy import Schema
from cjl_mm.datasets import FilmDataset, LoadFilm
from cjl_mm.engine.configs import parts
from cjl_mm.engine.devices import end_distributed
from cjl_mm.engine.launch import run_test_loop
from cjl_mm.engine.leaks import film_datasets
from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.imaging import Size, transform_points
from cjl_mm.io import read_comparisons, write_atomically, write_comparisons
from cjl_mm.reporting import score_tables
from cjl_mm.reporting.tables import as_csv
from cjl_mm.results import distinct_names
from cjl_mm.scoring import Comparison, flatten, score

# What test-time augmentation adds. Shifts are fractions of the input's sides.
_MORE_VIEWS = (dict(zoom=0.95), dict(zoom=1.05), dict(shift=0.02), dict(shift=-0.02))


def score_ensemble(
    members: Sequence[tuple[Config, str]],
    tta: bool = False,
    out: str | Path | None = None,
    csv: str | Path | None = None,
    input_size: Size | None = None,
) -> dict[str, Any]:
    """Score the mean points of checkpoints, each with its config. Only the first rank returns any.

    Args:
        tta: Also predict each film at two other zooms and two shifts.
        out: A file that gets the metrics as JSON.
        csv: A file that gets a row of points for each film, in the pixels of the film's file.
    """
    views: list[dict[str, Any]] = [{}, *(_MORE_VIEWS if tta else ())]
    runs = [_predict(*member, view, input_size) for member in members for view in views]
    is_first_rank = is_main_process()
    end_distributed()
    if not is_first_rank:
        return {}
    (first, schema), cfg = runs[0], members[0][0]
    for index, (films, own_schema) in enumerate(runs):
        if (own_schema.names, _images(films)) != (schema.names, _images(first)):
            raise ModelError(
                f"{members[index // len(views)][1]}: has other landmarks or test films than "
                f"{members[0][1]}; give a config, and checkpoints that were trained with it"
            )
    means = np.mean([[film.predicted for film in films] for films, _ in runs], axis=0)
    films = [replace(film, predicted=mean) for film, mean in zip(first, means, strict=True)]

    metric = _metric_of(cfg)
    scores = score(films, schema, metric.get("landmarks"))
    if len(runs) > 1:
        print(f"The mean of {len(runs)} predictions of each film:\n\n{score_tables(scores)}")
    if films_file := metric.get("films_file"):
        write_comparisons(films_file, films, schema)
    if out:
        write_atomically(out, json.dumps(flatten(scores), indent=2) + "\n")
    if csv:
        write_atomically(csv, _points_table(films, schema, cfg))
    return flatten(scores)


def in_file_pixels(films: Sequence[Comparison], dataset: FilmDataset) -> list[Comparison]:
    """Map predictions from the upright films back to the pixels of the films' own files."""
    to_file = {
        sample["img_path"]: np.linalg.inv(LoadFilm().transform(dict(sample))["upright_matrix"])
        for sample in dataset.data_list
        if "orientation" in sample
    }
    return [
        replace(film, predicted=transform_points(to_file[film.image], film.predicted))
        if film.image in to_file
        else film
        for film in films
    ]


def _predict(
    cfg: Config, checkpoint: str, view: dict[str, float], input_size: Size | None
) -> tuple[list[Comparison], Any]:
    cfg = deepcopy(cfg)
    if view:
        steps = [part for part in parts(cfg.test_dataloader) if part.get("type") == "FitView"]
        if not steps:
            raise ConfigError("--tta needs the step FitView in the test pipeline; leave --tta out")
        for step in steps:
            step.update(view)
    with TemporaryDirectory() as folder:
        _metric_of(cfg)["films_file"] = str(path := Path(folder, "films.json"))
        run_test_loop(cfg, checkpoint, input_size)
        return read_comparisons(path) if is_main_process() else ([], None)


def _metric_of(cfg: Config) -> Any:
    for part in parts(cfg.get("test_evaluator")):
        if part.get("type") == "CephalometricMetric":
            return part
    raise ConfigError("the mean of predictions needs a CephalometricMetric; add it to the config")


def _images(films: Sequence[Comparison]) -> list[tuple[str, str]]:
    return [(film.device, Path(film.image).name) for film in films]


def _points_table(films: Sequence[Comparison], schema: Schema, cfg: Config) -> Any:
    with DefaultScope.overwrite_default_scope("mmpose"):
        dataset = DATASETS.build(cfg.test_dataloader.dataset)
    for member in film_datasets(dataset):
        films = in_file_pixels(films, member)
    header = ["image", *(f"{name}_{axis}" for name in schema.names for axis in "xy")]
    names = distinct_names([Path(film.image) for film in films])
    rows = [[names[Path(it.image)], *it.predicted.round(2).flatten().tolist()] for it in films]
    return as_csv([header, *rows])
