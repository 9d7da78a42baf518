"""A run's predictions without labels or paths: all that a report needs, and fit to publish."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from mmengine import Config

from cjl_mm._versioned_json import JsonFormat
from cjl_mm.anatomy import Schema
from cjl_mm.benchmark._identity import settings_digest
from cjl_mm.benchmark._labels import Labels
from cjl_mm.datasets import reference_points
from cjl_mm.exceptions import RunError
from cjl_mm.io import plain_points, write_atomically
from cjl_mm.scoring import Comparison

FORMAT_VERSION = 1
_FORMAT = JsonFormat("file of predictions", FORMAT_VERSION, RunError, "remove it and run again")
_REMEDY = "remove its folder, or choose another --out"


def write_predictions(
    path: Path, films: Sequence[Comparison], cfg: Config, first_stage: Config | None = None
) -> None:
    """Store a run's points with a digest of its config, and of its first stage's if it has one."""
    points = {_name(film.device, film.image): plain_points(film.predicted, 1) for film in films}
    stored = dict(settings=settings_digest(cfg), films=points)
    if first_stage:
        stored["first_stage_settings"] = settings_digest(first_stage)
    write_atomically(path, _FORMAT.dumps(stored))


def read_predictions(
    path: Path,
    cfg: Config,
    split: str,
    labels: Labels | None = None,
    first_stage: Config | None = None,
) -> tuple[list[Comparison], Schema]:
    """Set the stored points beside the labels of the config's ``split``."""
    points = _stored_points(path, cfg, first_stage)
    dataset = (labels or Labels()).dataset(cfg, split)
    samples = {_name(sample["device"], sample["img_path"]): sample for sample in dataset.data_list}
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


def _stored_points(path: Path, cfg: Config, first_stage: Config | None) -> dict[str, np.ndarray]:
    with _FORMAT.reading(path) as stored:
        if stored["settings"] != settings_digest(cfg):
            raise RunError(f"{path}: has other settings; {_REMEDY}")
        if first_stage and stored.get("first_stage_settings") not in (
            None,
            settings_digest(first_stage),
        ):
            raise RunError(f"{path}: its first stage had other settings; {_REMEDY}")
        return {name: np.array(points, float) for name, points in stored["films"].items()}


def _name(device: str, image: str) -> str:
    return f"{device}/{Path(image).stem}"
