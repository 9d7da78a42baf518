"""A run's stored predictions, and the identity that tells how they were made.

They hold neither labels nor paths, and so are fit to publish.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mmengine import Config, DefaultScope
from mmpose.registry import DATASETS

from cjl_mm.anatomy import Schema
from cjl_mm.datasets import FilmDataset, load_protocol, reference_points
from cjl_mm.exceptions import RunError
from cjl_mm.io import (
    RUN_PREDICTIONS_FORMAT,
    plain_points,
    read_run_predictions,
    write_atomically,
)
from cjl_mm.io.predictions import film_keys
from cjl_mm.scoring import Comparison

# The keys of a config that predictions depend on.
_SETTINGS = (
    "model",
    "load_from",
    "train_dataloader",
    "test_dataloader",
    "train_cfg",
    "optim_wrapper",
    "param_scheduler",
    "custom_hooks",
    "randomness",
)
# These say how fast films are loaded, or where something lies whose content counts instead.
_NOT_PART_OF_THE_IDENTITY = {
    *("num_workers", "persistent_workers", "pin_memory", "prefetch_factor"),
    *("schema", "protocol", "data_root", "pseudo_labels"),
}

OTHER_FIRST_STAGE = "its first stage had other settings"
UNKNOWN = "unknown"  # in a stored identity, for a flag that nobody recorded
_GUARDS = ("PreflightHook", "SyncBuffersHook")  # every run has them, wherever they are listed


class DatasetCache:
    """A cache of datasets, because reading one takes far longer than scoring a run on it."""

    def __init__(self) -> None:
        self._datasets: dict[str, FilmDataset] = {}
        self.protocol = cache(load_protocol)

    def dataset(self, cfg: Config, split: str) -> FilmDataset:
        """Return the films of a config's ``train``, ``val`` or ``test``, without a pipeline."""
        loader = cfg.train_dataloader if split == "train" else cfg.test_dataloader
        settings: dict[str, Any] = dict(loader.dataset, split=split, pipeline=[])
        if (key := repr(sorted(settings.items()))) not in self._datasets:
            with DefaultScope.overwrite_default_scope("mmpose"):
                self._datasets[key] = DATASETS.build(settings)
        return self._datasets[key]


@dataclass(frozen=True)
class Identity:
    """All that decides a run's result, as digests and the launcher's flags."""

    settings: str
    schema: str
    training_films: str
    first_stage: str | None
    processes: int | str
    amp: bool | str

    @classmethod
    def of(
        cls, cfg: Config, training: FilmDataset, launcher: object, first_stage: "Identity | None"
    ) -> "Identity":
        """Identify the run of a config, given its training dataset."""
        schema = training.schema
        curves = [*schema.target_curves, *(schema.atlas if schema.traced_targets else ())]
        films = [
            (film["device"], Path(film["img_path"]).stem, plain_points(reference_points(film), 1))
            for film in training.data_list
        ]
        return cls(
            settings=_digest(_effective_settings(cfg)),
            schema=_digest([schema.names, *map(_stated_fields, curves)]),
            training_films=_digest(sorted(films, key=lambda film: film[:2])),
            first_stage=_digest(asdict(first_stage)) if first_stage else None,
            processes=getattr(launcher, "processes", 1),
            amp=getattr(launcher, "amp", False),
        )

    def difference(self, stored: Mapping[str, Any]) -> str | None:
        """Say how a stored identity differs from this one, or return None if it does not."""
        causes = dict(
            settings="has other settings",
            schema="has other settings: the schema's landmarks or contours have changed",
            training_films="was made on other films or labels than CJL_DATA holds",
            first_stage=OTHER_FIRST_STAGE,
            processes=f"was trained with --processes {stored['processes']}",
            amp=f"was trained {'with' if stored['amp'] else 'without'} --amp",
        )
        known = {key: own for key, own in asdict(self).items() if stored[key] != UNKNOWN}
        return next((causes[key] for key, own in known.items() if own != stored[key]), None)


def same_settings(one: Config, other: Config) -> bool:
    """Tell whether two configs agree in all that predictions depend on."""
    return _effective_settings(one) == _effective_settings(other)


def first_release_digest(cfg: Config) -> str:
    """Return the digest that the first release stored in place of an identity."""
    return _digest({key: cfg.get(key) for key in _SETTINGS})


def write_predictions(
    path: Path, films: Sequence[Comparison], schema: Schema, identity: Identity
) -> None:
    """Store a run's points with its identity."""
    keys = film_keys([(film.device, film.image) for film in films])
    points = {key: plain_points(film.predicted, 1) for key, film in zip(keys, films, strict=True)}
    stored = dict(landmarks=schema.names, identity=asdict(identity), films=points)
    write_atomically(path, RUN_PREDICTIONS_FORMAT.dumps(stored))


def read_predictions(path: Path, dataset: FilmDataset) -> tuple[list[Comparison], Schema]:
    """Set the stored points beside the labels of a dataset."""
    points, _ = read_run_predictions(path)
    keys = film_keys([(it["device"], it["img_path"]) for it in dataset.data_list])
    samples = dict(zip(keys, dataset.data_list, strict=True))
    if len(samples) < len(dataset.data_list):
        raise RunError(f"{path}: two films of one device have one name; rename one of them")
    if samples.keys() != points.keys():
        raise RunError(
            f"{path}: was made on other films than CJL_DATA holds; remove its folder, or choose "
            "another --out"
        )
    films = [
        Comparison(
            predicted=points[name],
            reference=reference_points(sample).astype(float),
            spacing_mm=sample["spacing_mm"],
            device=sample["device"],
            domain=sample["domain"],
            image=sample["img_path"],
            patient=sample["patient"],
        )
        for name, sample in samples.items()
    ]
    return films, dataset.schema


def _stated_fields(curve: Any) -> dict[str, Any]:
    return {key: it for key, it in asdict(curve).items() if (key, it) != ("closed", False)}


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _effective_settings(cfg: Config) -> dict[str, Any]:
    settings = {key: _effective(cfg.get(key)) for key in _SETTINGS}
    hooks = settings["custom_hooks"] or ()
    return settings | dict(custom_hooks=[it for it in hooks if it["type"] not in _GUARDS])


def _effective(node: Any) -> Any:
    if isinstance(node, list | tuple):
        return list(map(_effective, node))
    if not isinstance(node, Mapping):
        return node
    # The widths that follow a backbone are either right or refused.
    ignored = _NOT_PART_OF_THE_IDENTITY | ({"in_channels"} if "model_name" not in node else set())
    return {key: _effective(value) for key, value in node.items() if key not in ignored}
