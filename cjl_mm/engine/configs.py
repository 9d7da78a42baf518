"""Walk through a loaded config, and name the part of it that fails."""

import sysconfig
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from mmcv.transforms import BaseTransform
from mmengine import Config
from torch import nn

from cjl_mm.exceptions import CJLError, ConfigError
from cjl_mm.imaging import Size

# The top-level keys that MMEngine, MMPose or our hooks read. All others are variables of the file.
SETTINGS = frozenset(
    {f"{split}_{kind}" for split in ("train", "val", "test") for kind in ("cfg", "dataloader")}
    | {"model", "data_preprocessor", "preprocess_cfg", "val_evaluator", "test_evaluator"}
    | {"optim_wrapper", "param_scheduler", "auto_scale_lr", "default_hooks", "custom_hooks"}
    | {"load_from", "resume", "work_dir", "launcher", "randomness", "env_cfg", "experiment_name"}
    | {"log_level", "log_processor", "visualizer", "default_scope", "custom_imports"}
    | {"model_wrapper_cfg", "find_unused_parameters", "sync_bn", "compile", "backend_args"}
    | {"activation_checkpointing", "efficient_conv_bn_eval", "data_mode", "dataset_type"}
    | {"allow_leaks", "trust_labels", "resized"}
)

# The remedy for an error whose message contains these words.
_REMEDIES = {
    "unexpected keyword": "if a base config gave the key, add _delete_=True to the new component",
    "is not in the": "check its spelling, and list its module in custom_imports",
    "Failed to import": "put the module's folder on PYTHONPATH",
    "No module named": "install that package",
    "channels": "check its in_channels, and the `channels` of PackFilm",
}
_LIBRARIES = [
    Path(__file__).parents[1],
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
]


def parts(node: Any) -> Iterator[Any]:
    """Yield every dict in a config, or in a part of one."""
    if isinstance(node, Mapping):
        yield node
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from parts(child)


def input_size_of(cfg: Config | dict[str, Any]) -> Size | None:
    """Return the (width, height) of the network input, if the config's pipelines state it."""
    loaders = [cfg.get(f"{split}_dataloader") for split in ("test", "val", "train")]
    sizes = (part["input_size"] for part in parts(loaders) if "input_size" in part)
    return next(((width, height) for width, height in sizes), None)


@contextmanager
def blaming_the_config(failure: str, model: nn.Module | None = None) -> Iterator[None]:
    """Raise a ``ConfigError`` that starts with ``failure`` if the block fails.

    The message names the pipeline step, or the part of ``model``, that was running. An error
    inside a user's own component passes as it is, since its author needs the traceback.
    """
    try:
        yield
    except (CJLError, OSError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        if _is_in_a_users_component(error):
            raise
        cause = next(iter(str(error).splitlines()), "").split(". ")[0].strip('"')
        remedy = next(
            (_REMEDIES[words] for words in _REMEDIES if words in cause), "check its settings"
        )
        raise ConfigError(
            f"{failure}{_place(error, model)} ({type(error).__name__}: {cause}); "
            f"{remedy}; --debug shows the traceback"
        ) from error


def _place(error: Exception, model: nn.Module | None) -> str:
    paths = {id(part): path for path, part in model.named_modules(prefix="model")} if model else {}
    place = ""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        owner = frame.f_locals.get("self")
        if id(owner) in paths:
            place = f" in {paths[id(owner)]}"
        elif isinstance(owner, BaseTransform):
            place = f" in {type(owner).__name__}"
    return place


def _is_in_a_users_component(error: BaseException | None) -> bool:
    """Tell whether an error, or one that it wraps, passed through a class that a user wrote."""
    if error is None:
        return False
    for frame, _ in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        is_a_library = not file.is_file() or any(map(file.is_relative_to, _LIBRARIES))
        if "self" in frame.f_locals and not is_a_library:
            return True
    return _is_in_a_users_component(error.__cause__ or error.__context__)
