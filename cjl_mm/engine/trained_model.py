"""Rebuild a model from its checkpoint, and check that a config given with it agrees."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config, ConfigDict, DefaultScope
from mmengine.dataset import pseudo_collate
from mmengine.utils import import_modules_from_strings
from mmpose.registry import MODELS
from torch import nn

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.engine.checkpoints import (
    CONFIG,
    CONFIG_NAME,
    DATA_PATHS,
    load_fitting,
    read_meta,
    unmatched_tensors,
)
from cjl_mm.engine.configs import SETTINGS, blaming_the_config, parts
from cjl_mm.engine.data_paths import relocated
from cjl_mm.engine.variables import resize_config
from cjl_mm.exceptions import ModelError, SchemaError
from cjl_mm.resources import CONFIGS_DIR

_FOR_TESTING = ("model", "val_dataloader", "test_dataloader", "allow_leaks", "resized")
_INITIALISATION_KEYS = ("init_cfg", "pretrained", "checkpoint_path", "metainfo", "_scope_")
# What may differ from training, as the weights do not depend on it.
_MAY_DIFFER_FROM_TRAINING = (
    *("train_cfg", "test_cfg", "freeze_first_stage", "passes", "first_stage_sd", "context_side"),
    *("unbiased", "blur_kernel_size", "use_dark"),
)
_FOLLOW_THE_INPUT_SIZE = (
    "input_size",
    "heatmap_size",
    "in_featuremap_size",
    "out_shape",
    "radius",
    "sigma",
)
# MMEngine would import and call any other dotted name.
_REGISTERED_NAME = re.compile(r"((mmcv|mmdet|mmengine|mmpose|mmpretrain)\.)?\w+")
_REMEDY = "leave the config out, or give the one that trained it"


def config_of(checkpoint: str | Path) -> Config:
    """Return a config that tests or exports a checkpoint's model on the films of its own run."""
    stored, schema = _settings_of(checkpoint, "test")
    cfg = Config(Config.fromfile(CONFIGS_DIR / "_base_/runtime.py").to_dict())
    for key in _FOR_TESTING:
        cfg[key] = _buildable(stored.get(key), schema)
    metrics = [it for it in parts(stored.get("test_evaluator")) if "landmarks" in it]
    landmarks = metrics[0]["landmarks"] if metrics else None
    cfg.test_cfg, cfg.test_evaluator = {}, dict(type="CephalometricMetric", landmarks=landmarks)
    if cfg.val_dataloader:  # an export calibrates on it, and the runner wants all three or none
        cfg.val_cfg, cfg.val_evaluator = {}, cfg.test_evaluator
    return cfg


def config_to_resume(checkpoint: str | Path) -> Config:
    """Return a config that resumes a checkpoint's run, in the folder that holds it."""
    stored, schema = _settings_of(checkpoint, "train")
    kept = (key for key in stored if key in SETTINGS or key == CONFIG_NAME)
    cfg = Config({key: _buildable(stored[key], schema) for key in kept})
    cfg.work_dir, cfg.load_from, cfg.resume = str(Path(checkpoint).parent), str(checkpoint), True
    return cfg


def _settings_of(checkpoint: str | Path, split: str) -> tuple[dict[str, Any], Schema]:
    """Return a run's settings, with the current paths of its data, and import its components."""
    meta = read_meta(checkpoint)
    if not (stored := meta.get(CONFIG, {})).get(f"{split}_dataloader"):
        raise ModelError(f"{checkpoint}: does not say which films to {split} on; give a config too")
    with blaming_the_config(f"{checkpoint}: its components cannot be imported"):
        import_modules_from_strings(list(stored.get("custom_imports", {}).get("imports", ())))
    stored = relocated(stored, meta.get(DATA_PATHS, {}), Path(checkpoint).absolute().parent)
    stored[CONFIG_NAME] = meta.get(CONFIG_NAME)
    return stored, Schema.from_dict(meta["dataset_meta"]["schema"])


def follow_size(cfg: Config, meta: Mapping[str, Any]) -> None:
    """Resize a config as the run that wrote a checkpoint did, if that had ``--input-size``."""
    if meta.get("resized"):
        resize_config(cfg, meta["input_size"])


def follow_checkpoint(cfg: Config, meta: Mapping[str, Any]) -> None:
    """Give a config the ``--input-size`` and the kinds of patches that a checkpoint trained with.

    A refiner that never trained on wide context patches would misread them, so it gets none.
    """
    follow_size(cfg, meta)
    trained = meta.get(CONFIG, {}).get("model")
    if trained and not any(part.get("context_side") for part in parts(trained)):
        for part in parts([cfg[key] for key in cfg]):
            part.pop("context_side", None)


def require_trained_schema(schema: Schema, meta: Mapping[str, Any]) -> None:
    """Refuse a schema whose landmarks are not the checkpoint's, in the checkpoint's order."""
    if stored := meta.get("dataset_meta", {}).get("schema"):
        trained = Schema.from_dict(stored).names
        for own, learned in zip(schema.names, trained, strict=False):
            if own != learned:
                raise ModelError(
                    f"the checkpoint learned {learned} where the schema {schema.name} has {own}; "
                    + _REMEDY
                )


def require_trained_model(
    model: nn.Module, config: Any, meta: Mapping[str, Any], sample: dict[str, Any]
) -> None:
    """Refuse a model that has a checkpoint's weights, but would not predict as its run did.

    Configs may differ and still make one model, as by a loss's weight or a stated default. So
    where they differ, the checkpoint's own model is built, and both predict a sample.
    """
    if not (stored := meta.get(CONFIG, {}).get("model")):
        return
    schema = Schema.from_dict(meta["dataset_meta"]["schema"])
    size = tuple(sample["data_samples"].input_size)
    free = (
        _MAY_DIFFER_FROM_TRAINING
        if tuple(meta.get("input_size") or size) == size
        else _MAY_DIFFER_FROM_TRAINING + _FOLLOW_THE_INPUT_SIZE
    )
    own = _buildable(config, schema, is_trusted=True)
    trained = _with_settings_of(own, _buildable(stored, schema, is_trusted=True), free)
    if not (differences := list(_differences(own, trained, "model"))):
        return
    with torch.random.fork_rng(devices=[]), DefaultScope.overwrite_default_scope("mmpose"):
        original = MODELS.build(ConfigDict(_buildable(trained, schema)))
    if not unmatched_tensors(original, state := model.state_dict()):
        load_fitting(original, state)
        original.to(next(model.parameters()).device)
        if np.allclose(_prediction(model, sample), _prediction(original, sample), atol=1e-3):
            return
    raise ModelError(f"the checkpoint is of another model, with {differences[0]}; {_REMEDY}")


def _buildable(node: Any, schema: Schema, is_trusted: bool = False) -> Any:
    """Return a part of a config that can be built without any file of weights or of a schema."""
    if isinstance(node, list | tuple):
        return type(node)(_buildable(member, schema, is_trusted) for member in node)
    if not isinstance(node, Mapping):
        return node
    if not (is_trusted or _REGISTERED_NAME.fullmatch(str(node.get("type", "dict")))):
        raise ModelError(f"{node['type']!r} is not a registered name; give the checkpoint's config")
    kept = (key for key in node if key not in _INITIALISATION_KEYS)
    part = {key: _buildable(node[key], schema, is_trusted) for key in kept}
    if "schema" in part:
        part["schema"] = _name_or_content(schema)
    return part


def _name_or_content(schema: Schema) -> str | dict[str, Any]:
    with suppress(SchemaError):
        if load_schema(schema.name) == schema:
            return schema.name
    return schema.to_dict()


def _with_settings_of(own: Any, trained: Any, keys: tuple[str, ...]) -> Any:
    if not (isinstance(own, Mapping) and isinstance(trained, Mapping)):
        return trained
    kept = {key: _with_settings_of(own.get(key), trained[key], keys) for key in trained}
    return {key: kept[key] for key in kept if key not in keys} | {
        key: own[key] for key in keys if key in own
    }


def _differences(own: Any, trained: Any, key: str) -> Iterator[str]:
    """Name each setting that differs, with those of losses last, as they seldom matter."""
    if isinstance(own, Mapping) and isinstance(trained, Mapping):
        for name in sorted({*own, *trained}, key=lambda it: ("loss" in it, it != "type", it)):
            yield from _differences(own.get(name), trained.get(name), f"{key}.{name}")
    elif _as_lists(own) != _as_lists(trained):
        yield f"{key}={_briefly(trained)} where the config has {_briefly(own)}"


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, list | tuple) else value


def _briefly(value: Any) -> Any:
    return value.get("type", "a dict") if isinstance(value, Mapping) else value


@torch.no_grad()
def _prediction(model: Any, sample: dict[str, Any]) -> np.ndarray:
    modes = {part: part.training for part in model.modules()}
    (result,) = model.eval().test_step(pseudo_collate([deepcopy(sample)]))
    for part, training in modes.items():
        part.training = training
    return np.append(result.pred_instances.keypoints, result.pred_instances.keypoint_scores)
