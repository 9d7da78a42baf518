"""Turn the failure of a config's component into one line that names it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmcv.transforms import BaseTransform
from torch import nn

from cjl_mm.exceptions import CJLError, ConfigError

# By words of an error's message.
_REMEDIES = {
    "unexpected keyword": "if a base config gave the key, add _delete_=True to the new component",
    "is not in the": "check its spelling, and list its module in custom_imports",
    "custom modules": "put the module's folder on PYTHONPATH",
    "No module named": "install that package",
    "channels": "check its in_channels, and the `channels` of PackFilm",
}


@contextmanager
def blaming_the_config(failure: str, model: nn.Module | None = None) -> Iterator[None]:
    """Raise a ``ConfigError`` that starts with ``failure`` if the block fails.

    The message names the pipeline step, or the part of ``model``, that was running.
    """
    try:
        yield
    except (CJLError, OSError, torch.OutOfMemoryError):
        raise
    except Exception as error:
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
