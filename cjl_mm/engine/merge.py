"""Make one checkpoint of several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from mmengine.runner.checkpoint import CheckpointLoader
from torch import Tensor

from cjl_mm.engine.checkpoints import CONFIG, CONFIG_NAME, state_of
from cjl_mm.engine.consistency import DISC_RADIUS
from cjl_mm.engine.leaks import TRAINED_FILMS
from cjl_mm.exceptions import ModelError
from cjl_mm.io import atomic_path

_FIRST_STAGE = "first_stage."
_KEPT_META = ("input_size", "resized", DISC_RADIUS, "dataset_meta")
# Layers that started from other random numbers have a cosine near 0, and fine-tuned ones near 1.
_LEAST_COSINE, _LEAST_WEIGHTS = 0.2, 1024


def merge_checkpoints(sources: Sequence[str], out: Path, first_stage: str | None = None) -> None:
    """Average checkpoints or model folders. They must all stem from one trained model.

    ``first_stage`` is a one-stage checkpoint that takes the place of their first stages, which
    then need not be alike.
    """
    if out.exists():
        raise ModelError(f"{out}: exists; choose another --out, or remove it")
    states, metas = zip(*map(_load, sources), strict=True)
    if first_stage:
        state, meta = _load(first_stage)
        merged = _mean(sources, list(map(_without_first_stage, sources, states)))
        merged |= {_FIRST_STAGE + name: tensor for name, tensor in state.items()}
    else:
        merged, meta = _mean(sources, states), metas[0]
    kept = {key: meta[key] for key in _KEPT_META if key in meta}
    kept |= _config_record(metas[0], meta if first_stage else None)
    kept[TRAINED_FILMS] = sorted(
        {film for own in (meta, *metas) for film in own.get(TRAINED_FILMS, ())}
    )
    with atomic_path(out) as partial, partial.open("wb") as file:
        torch.save(dict(state_dict=merged, meta=kept), file)


def _mean(sources: Sequence[str], states: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    shapes = [{name: tensor.shape for name, tensor in state.items()} for state in states]
    for source, own in zip(sources, shapes, strict=True):
        if own != shapes[0]:
            raise ModelError(
                f"{source}: has other tensors than {sources[0]}; merge checkpoints of one config"
            )
    for source, state in zip(sources[1:], states[1:], strict=True):
        if unrelated := next(
            (it for it in state if _are_unrelated(state[it], states[0][it])), None
        ):
            raise ModelError(
                f"{source}: learned {unrelated} independently of {sources[0]}, so the mean of "
                "their weights would be useless; give both to `cjl test`, which averages their "
                "points"
            )
    return {
        name: torch.stack([state[name].float() for state in states]).mean(dim=0)
        if tensor.is_floating_point()
        else tensor
        for name, tensor in states[0].items()
    }


def _are_unrelated(one: Tensor, other: Tensor) -> bool:
    if one.ndim < 2 or one.numel() < _LEAST_WEIGHTS or not (one.any() and other.any()):
        return False
    vectors = (tensor.flatten().double() for tensor in (one, other))
    first, second = (vector / vector.norm() for vector in vectors)
    return bool(first @ second < _LEAST_COSINE)


def _config_record(meta: dict[str, Any], first_stage: dict[str, Any] | None) -> dict[str, Any]:
    """Return the merged model's config, if the sources record theirs."""
    record = {key: meta[key] for key in (CONFIG, CONFIG_NAME) if key in meta}
    if not (first_stage and CONFIG in record):
        return record
    if CONFIG not in first_stage or first_stage.get("input_size") != meta.get("input_size"):
        return {}
    model = dict(meta[CONFIG]["model"], first_stage=first_stage[CONFIG]["model"])
    return record | {CONFIG: dict(meta[CONFIG], model=model)}


def _without_first_stage(source: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    rest = {name: tensor for name, tensor in state.items() if not name.startswith(_FIRST_STAGE)}
    if len(rest) == len(state):
        raise ModelError(f"{source}: has one stage only; leave --first-stage out")
    return rest


def _load(source: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    checkpoint = CheckpointLoader.load_checkpoint(source, "cpu")
    return state_of(checkpoint), checkpoint.get("meta", {})
