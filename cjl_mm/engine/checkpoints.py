"""Read checkpoints and model folders, those of earlier releases included.

Importing this lets ``load_from`` take a model folder, ``cjl://fast`` or ``cjl://shipped``.
"""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.runner.checkpoint import CheckpointLoader, load_from_local
from safetensors.torch import load_file
from torch import nn

from cjl_mm.anatomy import Schema
from cjl_mm.compat.patches import NORMALISES_TWICE, allow_mmengine_checkpoints
from cjl_mm.datasets import TRAINED_SIZE, dataset_meta
from cjl_mm.engine.configs import input_size_of, parts
from cjl_mm.engine.variables import resize_config
from cjl_mm.exceptions import ModelError
from cjl_mm.io import WEIGHTS_FILE, read_model_folder
from cjl_mm.models import TimmViT
from cjl_mm.resources import DEFAULT_MODEL_DIR, SHIPPED_MODEL_DIR

_PACKAGED = {"cjl://fast": DEFAULT_MODEL_DIR, "cjl://shipped": SHIPPED_MODEL_DIR}
SIZE_KEYS = ("input_size", "resized")  # of a checkpoint's meta

allow_mmengine_checkpoints()


@CheckpointLoader.register_scheme(prefixes=[f"{name}$" for name in _PACKAGED])
def _load_via_package(name: str, map_location: Any = None) -> dict[str, Any]:
    return _load_via_local(str(_PACKAGED[name]), map_location)


@CheckpointLoader.register_scheme(prefixes="", force=True)
def _load_via_local(filename: str, map_location: Any = None) -> dict[str, Any]:
    path = Path(filename).expanduser()
    checkpoint = _read_folder(path) if path.is_dir() else _read_file(path, map_location)
    if isinstance(checkpoint, dict) and isinstance(meta := checkpoint.get("meta"), dict):
        upgrade_checkpoint(checkpoint)
        # MMPose's inference APIs read nothing of a checkpoint's meta but this entry.
        if meta.get("resized") and "dataset_meta" in meta:
            meta["dataset_meta"][TRAINED_SIZE] = meta["input_size"]
    return checkpoint


def _read_folder(path: Path) -> dict[str, Any]:
    manifest = read_model_folder(path)
    meta = dict(
        input_size=manifest.input_size,
        resized=manifest.provenance.get("resized"),
        dataset_meta=dataset_meta(manifest.schema),
    )
    return dict(state_dict=load_file(path / WEIGHTS_FILE), meta=meta)


def _read_file(path: Path, map_location: Any) -> dict[str, Any]:
    if not path.exists():
        raise ModelError(f"{path}: no such checkpoint; check the path")
    try:
        return load_from_local(str(path), map_location)
    except (pickle.UnpicklingError, EOFError, IndexError, KeyError, OSError, RuntimeError) as error:
        raise ModelError(
            f"{path}: damaged, or holds more than weights and plain data; use another checkpoint"
        ) from error


def state_of(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Return the tensors of one of MMEngine's checkpoints, or of a bare state dict."""
    return checkpoint.get("state_dict", checkpoint)


def read_meta(checkpoint: str | Path) -> dict[str, Any]:
    """Return what a checkpoint or a model folder says about its run."""
    return CheckpointLoader.load_checkpoint(str(checkpoint), "cpu", "silent").get("meta", {})


def fit_position_embeddings(model: nn.Module, checkpoint: dict[str, Any]) -> None:
    """Resample the ViT's position embeddings in a checkpoint that has another input size."""
    trained_size = checkpoint.get("meta", {}).get("input_size")
    stored = state_of(checkpoint)
    for name, part in model.named_modules():
        key = f"{name.removeprefix('module.')}.model.pos_embed"
        if isinstance(part, TimmViT) and trained_size and key in stored:
            stored[key] = part.fitted_position_embeddings(stored[key], trained_size)


def unmatched_parameters(model: nn.Module, checkpoint: dict[str, Any]) -> list[str]:
    """Return the names of the parameters for which a checkpoint has no tensor of that shape."""
    stored = state_of(checkpoint)
    shapes = {
        name.removeprefix("module."): getattr(tensor, "shape", None)
        for name, tensor in stored.items()
    }
    return [
        name
        for name, parameter in model.named_parameters()
        if shapes.get(name.removeprefix("module.")) != parameter.shape
    ]


def upgrade_checkpoint(checkpoint: dict[str, Any]) -> None:
    """Change a loaded checkpoint in place. Current ones and other projects' stay as they are."""
    meta = checkpoint.get("meta", {})
    stored = meta.get("dataset_meta", {})
    if "schema" not in stored or "skeleton_links" in stored:
        return
    stored.update(dataset_meta(Schema.from_dict(stored["schema"])))
    config_text = meta.get("cfg", "")
    if "DataPreprocessor" in config_text and "mean=" in config_text:
        checkpoint["state_dict"][f"data_preprocessor.{NORMALISES_TWICE}"] = torch.tensor(True)


def size_record(cfg: Config) -> dict[str, Any]:
    """Return the entries of a checkpoint's ``meta`` that say at what size it was trained."""
    return dict(input_size=input_size_of(cfg), resized=cfg.get("resized", False))


def follow_size(cfg: Config, meta: Mapping[str, Any]) -> None:
    """Resize a config as the run that wrote a checkpoint did, if that had ``--input-size``."""
    if meta.get("resized"):
        resize_config(cfg, meta["input_size"])


def follow_checkpoint(cfg: Config, meta: Mapping[str, Any]) -> None:
    """Give a config the ``--input-size`` of a checkpoint's run, and only the patches that it knew.

    A refiner that never learned wide patches would misread them, so it gets none.
    """
    follow_size(cfg, meta)
    if "cfg" in meta and not re.search(r"context_side\W+\d", meta["cfg"]):
        for part in parts([cfg[key] for key in cfg]):
            part.pop("context_side", None)
