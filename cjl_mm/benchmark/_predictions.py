"""A run's predictions without labels or paths: all that a report needs, and fit to publish."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.anatomy import Schema
from cjl_mm.benchmark._identity import Identity, settings_digest
from cjl_mm.benchmark._labels import Labels
from cjl_mm.datasets import reference_points
from cjl_mm.exceptions import RunError
from cjl_mm.io import (
    RUN_PREDICTIONS_FORMAT,
    film_key,
    plain_points,
    read_run_predictions,
    write_atomically,
)
from cjl_mm.scoring import Comparison

_REMEDY = "remove its folder, or choose another --out"


def write_predictions(
    path: Path,
    films: Sequence[Comparison],
    cfg: Config,
    first_stage: Config | None = None,
    **facts: Any,
) -> None:
    """Store a run's points with digests of its configs, and ``facts`` such as its identity."""
    points = {film_key(film.device, film.image): plain_points(film.predicted, 1) for film in films}
    stored = dict(settings=settings_digest(cfg), **facts, films=points)
    if first_stage:
        stored["first_stage_settings"] = settings_digest(first_stage)
    write_atomically(path, RUN_PREDICTIONS_FORMAT.dumps(stored))


def read_predictions(
    path: Path,
    cfg: Config,
    split: str,
    labels: Labels | None = None,
    first_stage: Config | None = None,
    identity: Identity | None = None,
) -> tuple[list[Comparison], Schema]:
    """Set the stored points beside the labels of the config's ``split``."""
    with RUN_PREDICTIONS_FORMAT.reading(path) as stored:
        if identity and stored.get("identity"):
            difference = identity.difference(stored["identity"])
        else:
            difference = _difference_of_configs(stored, cfg, first_stage)
    if difference:
        raise RunError(f"{path}: {difference}; {_REMEDY}")
    points, _ = read_run_predictions(path)
    dataset = (labels or Labels()).dataset(cfg, split)
    samples = {film_key(it["device"], it["img_path"]): it for it in dataset.data_list}
    if samples.keys() != points.keys():
        raise RunError(f"{path}: was made on other films than CJL_DATA holds; {_REMEDY}")
    films = [
        Comparison(
            predicted=points[name],
            reference=reference_points(sample).astype(float),
            spacing_mm=sample["spacing_mm"],
            device=sample["device"],
            domain=sample["domain"],
            image=sample["img_path"],
        )
        for name, sample in samples.items()
    ]
    return films, dataset.schema


def _difference_of_configs(
    stored: Mapping[str, Any], cfg: Config, first_stage: Config | None
) -> str | None:
    if stored["settings"] != settings_digest(cfg):
        return "has other settings"
    own = first_stage and settings_digest(first_stage)
    if own and stored.get("first_stage_settings", own) != own:
        return "its first stage had other settings"
    return None
