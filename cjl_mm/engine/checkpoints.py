"""Read checkpoints and model folders, those of earlier releases included.

Importing this lets ``load_from`` take a model folder, ``cjl://fast`` or ``cjl://shipped``.
"""

import ast
import pickle
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.runner.checkpoint import CheckpointLoader, load_from_local
from safetensors.torch import load_file
from torch import nn

from cjl_mm.anatomy import Schema
from cjl_mm.compat.patches import NORMALISES_TWICE, allow_mmengine_checkpoints
from cjl_mm.datasets import TRAINED_SIZE, dataset_meta
from cjl_mm.engine.configs import input_size_of, parts
from cjl_mm.engine.data_paths import relative_paths
from cjl_mm.engine.leaks import TRAINED_FILMS
from cjl_mm.exceptions import ModelError
from cjl_mm.io import WEIGHTS_FILE, read_model_folder
from cjl_mm.models import TimmViT
from cjl_mm.resources import DEFAULT_MODEL_DIR, SHIPPED_MODEL_DIR

_PACKAGED = {"cjl://fast": DEFAULT_MODEL_DIR, "cjl://shipped": SHIPPED_MODEL_DIR}
_ONLY_FOR_TRAINING = re.compile(rf"(^|\.)(loss[^.]*\.|num_batches_tracked$|{NORMALISES_TWICE}$)")
_UNREADABLE = pickle.UnpicklingError, EOFError, LookupError, OSError, RuntimeError, TypeError

# The keys of a checkpoint's meta that hold its config. MMEngine would run one called "config".
CONFIG, CONFIG_NAME = "settings", "config_name"
DATA_PATHS = "data_paths"  # each path in the config, made relative to the work folder

allow_mmengine_checkpoints()


@CheckpointLoader.register_scheme(prefixes=[f"{name}$" for name in _PACKAGED])
def _load_via_package(name: str, map_location: Any = None) -> dict[str, Any]:
    return _load_via_local(str(_PACKAGED[name]), map_location)


@CheckpointLoader.register_scheme(prefixes="", force=True)
def _load_via_local(filename: str, map_location: Any = None) -> dict[str, Any]:
    path = Path(filename).expanduser()
    checkpoint = _read_folder(path) if path.is_dir() else _read_file(path, map_location)
    if isinstance(checkpoint, dict) and isinstance(meta := checkpoint.get("meta"), dict):
        _upgrade(checkpoint)
        # MMPose's inference APIs read nothing of a checkpoint's meta but this entry.
        if meta.get("input_size") and "dataset_meta" in meta:
            meta["dataset_meta"][TRAINED_SIZE] = meta["input_size"]
    return checkpoint


def _read_folder(path: Path) -> dict[str, Any]:
    manifest = read_model_folder(path)
    meta: dict[str, Any] = dict(
        input_size=manifest.input_size,
        resized=manifest.provenance.get("resized"),
        dataset_meta=dataset_meta(manifest.schema),
    )
    meta[CONFIG] = dict(model=manifest.architecture)
    meta[TRAINED_FILMS] = manifest.trained_films
    return dict(state_dict=load_file(path / WEIGHTS_FILE), meta=meta)


def _read_file(path: Path, map_location: Any) -> dict[str, Any]:
    if not path.exists():
        raise ModelError(f"{path}: no such checkpoint; check the path")
    try:
        return load_from_local(str(path), map_location)
    except _UNREADABLE as error:
        raise ModelError(
            f"{path}: damaged, or holds more than weights and plain data; use another checkpoint"
        ) from error


def state_of(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Return the tensors of one of MMEngine's checkpoints, or of a bare state dict."""
    return checkpoint.get("state_dict", checkpoint)


def read_checkpoint(checkpoint: str | Path) -> dict[str, Any]:
    """Read a checkpoint or a model folder onto the CPU."""
    return CheckpointLoader.load_checkpoint(str(checkpoint), "cpu", "silent")


def read_meta(checkpoint: str | Path) -> dict[str, Any]:
    """Return what a checkpoint or a model folder says about its run."""
    return read_checkpoint(checkpoint).get("meta", {})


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


def unmatched_tensors(model: nn.Module, checkpoint: dict[str, Any]) -> list[str]:
    """Return the names of the tensors that only a model or only a checkpoint has in that shape.

    Those that play no part in a prediction, such as a loss's running means, do not count.
    """
    own, stored = (
        {
            name.removeprefix("module."): getattr(tensor, "shape", None)
            for name, tensor in it.items()
        }
        for it in (model.state_dict(), state_of(checkpoint))
    )
    names = (name for name in own | stored if not _ONLY_FOR_TRAINING.search(name))
    return [name for name in names if own.get(name) != stored.get(name)]


def load_fitting(model: nn.Module, state: Mapping[str, Any]) -> None:
    """Load weights that ``unmatched_tensors`` accepts. The state of another loss is skipped."""
    own = model.state_dict()
    fitting = {name: it for name, it in state.items() if own.get(name, it).shape == it.shape}
    model.load_state_dict(fitting, strict=False)


def record_of(cfg: Config) -> dict[str, Any]:
    """Return the entries of a checkpoint's ``meta`` that tell what was trained, at what size."""
    settings = _plain(cfg.to_dict())
    return {
        "input_size": input_size_of(cfg),
        "resized": cfg.get("resized", False),
        CONFIG_NAME: Path(cfg.filename).stem if cfg.filename else cfg.get(CONFIG_NAME),
        CONFIG: settings,
        DATA_PATHS: relative_paths(settings, cfg.get("work_dir") or "."),
    }


def _plain(value: Any) -> Any:
    """Convert a value to the types that torch loads under its ``weights_only`` check."""
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value if isinstance(value, str | int | float | None) else str(value)


def _upgrade(checkpoint: dict[str, Any]) -> None:
    """Bring a checkpoint of an earlier release up to date. Other projects' stay as they are."""
    meta = checkpoint["meta"]
    if "schema" not in (stored := meta.get("dataset_meta", {})):
        return
    if CONFIG not in meta and "cfg" in meta:
        with suppress(AttributeError, SyntaxError, ValueError):  # the user must give a config
            meta[CONFIG] = _parsed(meta["cfg"])
    if DATA_PATHS not in meta and (work_dir := meta.get(CONFIG, {}).get("work_dir")):
        meta[DATA_PATHS] = relative_paths(meta[CONFIG], work_dir)
    if "skeleton_links" not in stored:  # of the first release
        stored.update(dataset_meta(Schema.from_dict(stored["schema"])))
        meta.setdefault("input_size", input_size_of(config := meta.get(CONFIG, {})))
        owners = config, *parts(config.get("model"))
        if any("mean" in (part.get("data_preprocessor") or ()) for part in owners):
            checkpoint["state_dict"][f"data_preprocessor.{NORMALISES_TWICE}"] = torch.tensor(True)


def _parsed(config_text: str) -> dict[str, Any]:
    """Read the text to which MMEngine dumps a config, without running it."""

    def value(node: Any) -> Any:
        match node:
            case ast.Call(func=ast.Name(id="dict"), args=given, keywords=named):
                return dict(*map(value, given)) | {it.arg: value(it.value) for it in named}
            case ast.Dict(keys=keys, values=members):
                return dict(zip(map(value, keys), map(value, members), strict=True))
            case ast.List(elts=members) | ast.Tuple(elts=members):
                return (list if isinstance(node, ast.List) else tuple)(map(value, members))
        return ast.literal_eval(node)

    statements: list[Any] = ast.parse(config_text).body
    return {statement.targets[0].id: value(statement.value) for statement in statements}
