"""Tell whether stored predictions or checkpoints were made as a run would make them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.datasets import FilmDataset, reference_points
from cjl_mm.io import plain_points
from cjl_mm.models import settings_for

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
_WITHOUT_EFFECT = {
    *("num_workers", "persistent_workers", "pin_memory", "prefetch_factor"),
    *("schema", "protocol", "data_root", "pseudo_labels"),
}


@dataclass(frozen=True)
class Identity:
    """All that decides a run's result, as digests and the launcher's flags."""

    settings: str
    schema: str
    training_films: str
    first_stage: str | None
    processes: int
    amp: bool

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
            settings=_digest({key: _effective(_as_applied(cfg.get(key))) for key in _SETTINGS}),
            schema=_digest([schema.names, *map(asdict, curves)]),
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
            first_stage="its first stage had other settings",
            processes=f"was trained with --processes {stored['processes']}",
            amp=f"was trained {'with' if stored['amp'] else 'without'} --amp",
        )
        return next((causes[key] for key, own in asdict(self).items() if own != stored[key]), None)


def settings_digest(cfg: Config) -> str:
    """Return a digest of a config's settings. Runs that store no ``Identity`` go by this."""
    return _digest({key: _as_applied(cfg.get(key)) for key in _SETTINGS})


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _effective(node: Any) -> Any:
    if not isinstance(node, Mapping):
        return node
    return {key: _effective(value) for key, value in node.items() if key not in _WITHOUT_EFFECT}


def _as_applied(node: Any) -> Any:
    """Give configs that build the same model one spelling."""
    if not isinstance(node, Mapping):
        return node
    part = {key: _as_applied(value) for key, value in node.items()}
    if part.get("type") == "TwoStageEstimator" and not part.get("backbone"):
        part.pop("backbone", None)
    if "only_for" in part:
        part = {**settings_for(part["model_name"], part.pop("only_for")), **part}
    return part
