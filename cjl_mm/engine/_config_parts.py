"""Walk through a loaded config."""

from collections.abc import Iterator, Mapping
from typing import Any

# The top-level keys that MMEngine, MMPose or our hooks read. All others are variables of the file.
SETTINGS = frozenset(
    {f"{split}_{kind}" for split in ("train", "val", "test") for kind in ("cfg", "dataloader")}
    | {"model", "data_preprocessor", "preprocess_cfg", "val_evaluator", "test_evaluator"}
    | {"optim_wrapper", "param_scheduler", "auto_scale_lr", "default_hooks", "custom_hooks"}
    | {"load_from", "resume", "work_dir", "launcher", "randomness", "env_cfg", "experiment_name"}
    | {"log_level", "log_processor", "visualizer", "default_scope", "custom_imports"}
    | {"model_wrapper_cfg", "find_unused_parameters", "sync_bn", "compile", "backend_args"}
    | {"activation_checkpointing", "efficient_conv_bn_eval", "data_mode", "dataset_type"}
    | {"allow_leaks", "resized"}
)


def containers(node: Any, skip: str = "") -> Iterator[Any]:
    """Yield every dict and list in a config, except in components of the type ``skip``."""
    if isinstance(node, Mapping):
        if skip and node.get("type") == skip:
            return
        yield node
        for child in list(node.values()):
            yield from containers(child, skip)
    elif isinstance(node, list | tuple):
        yield node
        for child in node:
            yield from containers(child, skip)


def parts(node: Any, skip: str = "") -> Iterator[Any]:
    """Yield every dict in a config, except in components of the type ``skip``."""
    return (found for found in containers(node, skip) if isinstance(found, Mapping))
