"""Make one checkpoint of several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from mmengine.runner.checkpoint import CheckpointLoader
from torch import Tensor

from cjl_mm.engine.checkpoints import SIZE_KEYS, state_of
from cjl_mm.engine.consistency import DISC_RADIUS
from cjl_mm.engine.leaks import TRAINED_FILMS
from cjl_mm.exceptions import ModelError
from cjl_mm.io import atomic_path

_FIRST_STAGE = "first_stage."
_KEPT_META = (*SIZE_KEYS, DISC_RADIUS, "dataset_meta")


def merge_checkpoints(sources: Sequence[str], out: Path, first_stage: str | None = None) -> None:
    """Average checkpoints or model folders. That pays only if one was trained on from another.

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
    kept[TRAINED_FILMS] = sorted(
        {film for own in (meta, *metas) for film in own.get(TRAINED_FILMS, ())}
    )
    with atomic_path(out) as partial, partial.open("wb") as file:
        torch.save(dict(state_dict=merged, meta=kept), file)


def _mean(sources: Sequence[str], states: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    shapes = [{name: tensor.shape for name, tensor in state.items()} for state in states]
    for source, own in zip(sources, shapes, strict=True):
        if own != shapes[0]:
            raise ModelError(f"{source}: has other tensors than {sources[0]}; merge one config's")
    return {
        name: torch.stack([state[name].float() for state in states]).mean(dim=0)
        if tensor.is_floating_point()
        else tensor
        for name, tensor in states[0].items()
    }


def _without_first_stage(source: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    rest = {name: tensor for name, tensor in state.items() if not name.startswith(_FIRST_STAGE)}
    if len(rest) == len(state):
        raise ModelError(f"{source}: has one stage only; leave --first-stage out")
    return rest


def _load(source: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    checkpoint = CheckpointLoader.load_checkpoint(source, "cpu")
    return state_of(checkpoint), checkpoint.get("meta", {})
