"""Make one checkpoint of several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from mmengine.runner.checkpoint import CheckpointLoader
from torch import Tensor

from cjl_mm.engine._input_size import SIZE_KEYS
from cjl_mm.engine.weights import state_of
from cjl_mm.exceptions import ModelError
from cjl_mm.io import atomic_path

_FIRST_STAGE = "first_stage."


def merge_checkpoints(sources: Sequence[str], out: Path, first_stage: str | None = None) -> None:
    """Average checkpoints or model folders. That pays only if one was trained on from another.

    ``first_stage`` is a one-stage checkpoint that takes the place of their first stage.
    """
    if out.exists():
        raise ModelError(f"{out}: exists; choose another --out, or remove it")
    states, sizes = zip(*map(_load, sources), strict=True)
    size = sizes[0]
    shapes = [{name: each.shape for name, each in state.items()} for state in states]
    for source, own in zip(sources, shapes, strict=True):
        if own != shapes[0]:
            raise ModelError(f"{source}: has other tensors than {sources[0]}; merge one config's")
    merged = {
        name: torch.stack([state[name].float() for state in states]).mean(dim=0)
        if each.is_floating_point()
        else each
        for name, each in states[0].items()
    }
    if first_stage:
        rest = {name: each for name, each in merged.items() if not name.startswith(_FIRST_STAGE)}
        if len(rest) == len(merged):
            raise ModelError(f"{sources[0]}: has one stage only; leave --first-stage out")
        state, size = _load(first_stage)
        merged = rest | {_FIRST_STAGE + name: each for name, each in state.items()}
    with atomic_path(out) as partial, partial.open("wb") as file:
        torch.save(dict(state_dict=merged, meta=size), file)


def _load(source: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return a checkpoint's tensors, and what it records of its input size."""
    checkpoint = CheckpointLoader.load_checkpoint(source, "cpu")
    meta = checkpoint.get("meta", {})
    return state_of(checkpoint), {key: meta[key] for key in SIZE_KEYS if key in meta}
