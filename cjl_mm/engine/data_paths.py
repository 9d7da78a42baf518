"""Keep a run's paths to its data valid when both are moved together, or shared."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.datasets import PROTOCOLS, name_and_variants
from cjl_mm.engine.configs import parts

_PATH_KEYS = ("protocol", "schema", "labels", "images", "data_root", "pseudo_labels", "teachers")
_THIS_FOLDER = "{{fileDirname}}"  # MMEngine replaces it as it reads a config file


def relative_paths(settings: Mapping[str, Any], work_dir: str | Path) -> dict[str, str]:
    """Map each path in a run's settings to that path relative to the run's work folder."""
    relative = {}
    for path in _stated_paths(settings):
        with suppress(ValueError):  # it lies on another drive
            relative[path] = Path(os.path.relpath(Path(path).expanduser(), work_dir)).as_posix()
    return relative


def relocated(settings: Any, relative: Mapping[str, str], work_dir: Path) -> Any:
    """Resolve the ``relative`` paths from ``work_dir``, and use each one that exists."""
    places = {
        path: os.path.normpath(work_dir / relative_path) for path, relative_path in relative.items()
    }
    return _replaced(settings, {path: it for path, it in places.items() if Path(it).exists()})


def portable_text(cfg: Config) -> str:
    """Return a config as a file for its work folder. Paths beside that folder become relative."""
    settings, work_dir = cfg.to_dict(), Path(cfg.work_dir).absolute()
    beside = {
        path: f"{_THIS_FOLDER}/{relative_path}"
        for path, relative_path in relative_paths(settings, work_dir).items()
        if Path(path).is_relative_to(work_dir.parent)
    }
    return Config(_replaced(settings, beside) | dict(work_dir=_THIS_FOLDER)).pretty_text


def _stated_paths(settings: Mapping[str, Any]) -> Iterator[str]:
    for part in parts(settings):
        for key in _PATH_KEYS:
            values = part.get(key)
            for value in values if isinstance(values, list | tuple) else [values]:
                if isinstance(value, str) and (path := _path_in(key, value)):
                    yield path


def _path_in(key: str, value: str) -> str | None:
    if key == "protocol":
        name = name_and_variants(value)[0]
        return None if name in PROTOCOLS else name
    return None if key == "schema" and not Path(value).suffix else value


def _replaced(node: Any, paths: Mapping[str, str], key: str = "") -> Any:
    if isinstance(node, Mapping):
        return {name: _replaced(member, paths, name) for name, member in node.items()}
    if isinstance(node, list | tuple):
        return type(node)(_replaced(member, paths, key) for member in node)
    if key in _PATH_KEYS and isinstance(node, str) and (path := _path_in(key, node) or "") in paths:
        return paths[path] + node.removeprefix(path)
    return node
