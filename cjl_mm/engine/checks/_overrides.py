"""Find a variable that a child config or MMPose's ``--cfg-options`` changed to no effect."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

from mmengine import Config

from cjl_mm.compat import base_files
from cjl_mm.engine._config_parts import SETTINGS, parts
from cjl_mm.engine._variables import is_used


def idle_override(cfg: Config) -> str | None:
    """Return a line that names such a variable and the way that works, or None."""
    if not (cfg.filename and Path(cfg.filename).is_file()):
        return None
    cfg, stored = _without_scopes(deepcopy(cfg)), _read(cfg.filename)
    for child, parent in [(cfg, stored), *_inheritance(stored)]:
        for name in _changed_to_no_effect(child, parent):
            if name in cfg and not is_used(cfg, name, cfg[name]):
                option = "--input-size W H" if name == "input_size" else "--cfg-options"
                return (
                    f"{child.filename}: setting `{name}` has no effect, as its bases have already "
                    f"used it; pass {option} to tools/train.py, or write in the config: "
                    f"from cjl_mm.engine import set_variables; set_variables(_base_, {name}=...)"
                )
    return None


def _changed_to_no_effect(child: Config, parent: Config) -> Iterator[str]:
    for name in child:
        if name in SETTINGS or name.startswith("_") or is_used(child, name, child[name]):
            continue
        if name == "input_size" and child[name] != parent.get(name) and "test_dataloader" in parent:
            yield name  # the zoo's configs have no such variable, and their children may set one
        elif name in parent and child[name] != parent[name] and is_used(child, name, parent[name]):
            yield name


def _inheritance(child: Config) -> Iterator[tuple[Config, Config]]:
    for parent in map(_read, base_files(child.filename)):
        yield child, parent
        yield from _inheritance(parent)


def _read(path: str) -> Config:
    return _without_scopes(Config.fromfile(path, import_custom_modules=False))


def _without_scopes(cfg: Config) -> Config:
    """Remove the marks that inheriting from another package puts on its components."""
    for part in parts([cfg[key] for key in cfg]):
        part.pop("_scope_", None)
    return cfg
