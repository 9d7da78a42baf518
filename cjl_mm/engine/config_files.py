"""Evaluate a config file with other values for some of its variables.

MMEngine runs a file and its bases once, and offers no way into them. ``ConfigFile`` reads the same
syntax, but runs each file in a namespace that can replace a value at the moment it is assigned.
"""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from mmengine import Config, ConfigDict

from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size
from cjl_mm.resources import CONFIGS_DIR

# As --cfg-options takes them, such as {"codec.radius": 12}.
Options = Mapping[str, Any]
# Options for variables. They apply in this order, so a base's come before its child's.
Overrides = tuple[Options, ...]
# Returns the config that results from some overrides. Callers must not change the result.
Evaluate = Callable[[Overrides], dict[str, Any]]


@dataclass(frozen=True)
class Origin:
    """Where a config comes from: it is ``evaluate(overrides)``, apart from any later edits."""

    evaluate: Evaluate
    overrides: Overrides = ()
    is_built_in: bool = False

    def load(self) -> ConfigDict:
        """Return the config as a ``_base_``, which remembers this origin."""
        self.attach_to(base := ConfigDict(self.evaluate(self.overrides)))
        return base

    def attach_to(self, base: ConfigDict) -> None:
        """Make this the origin of a ``_base_``."""
        vars(base)["origin"] = self  # an attribute would become a key of the config

    @staticmethod
    def of(base: ConfigDict) -> "Origin":
        """Return the origin of a running config file's ``_base_``."""
        if origin := vars(base).get("origin"):
            return origin
        # MMEngine is running the file, as in MMPose's own tools. Only the call stack says which.
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("_base_") is not base:
            frame = frame.f_back
        if frame is None:
            raise ConfigError("only a loaded config, or a config file's own _base_, can be changed")
        return ConfigFile(frame.f_code.co_filename).origin_of_base()


class ConfigFile:
    """A config file with its bases. Each is read once, and run once for each set of overrides.

    Args:
        first_base: Takes the place of the file's first ``_base_``.
        scope: The package of a base such as ``mmpose::...``, whose registry builds its parts.
    """

    def __init__(
        self, path: str | Path, first_base: Evaluate | None = None, scope: str | None = None
    ) -> None:
        self.path = Path(os.path.abspath(path))  # noqa: PTH100  MMEngine follows no links here
        self.bases: list[ConfigFile] = []
        self._first_base, self._scope = first_base, scope
        self._results: dict[str, dict[str, Any]] = {}
        self._unread: set[str] = set()
        self._code = None
        if self.path.suffix == ".py":  # JSON and YAML compute nothing, and are left to MMEngine
            self._code = compile(self._expand(self.path.read_text("utf-8")), self.path, "exec")
            for name in Config._get_base_files(str(self.path)):
                base, base_scope = Config._get_cfg_path(self._expand(name), str(self.path))
                self.bases.append(ConfigFile(base, scope=base_scope))
        if first_base and not self.bases:
            raise ConfigError(f"{path}: has no _base_ to replace; remove its row's `base`")

    def __deepcopy__(self, memo: dict[int, Any]) -> "ConfigFile":
        return self  # copies of a loaded config share the results

    def evaluate(self, overrides: Overrides = ()) -> dict[str, Any]:
        """Return the config that the file makes with these overrides of its variables."""
        if (key := repr(overrides)) not in self._results:
            config = self._run(overrides)
            if self._scope:
                config = Config._dict_to_config_dict(ConfigDict(config), self._scope)
            self._results[key] = plain_copy(config)
        return self._results[key]

    def origin_of_base(self, overrides: Overrides = ()) -> Origin:
        """Return the origin of the file's ``_base_``."""
        return Origin(self._evaluate_bases, overrides, self.path.is_relative_to(CONFIGS_DIR))

    def unread_variables(self) -> dict[str, Path]:
        """Return the inherited variables that a file assigned and never read, with that file."""
        unread: dict[str, Path] = {}
        for base in self.bases:
            unread |= base.unread_variables()
        return unread | dict.fromkeys(self._unread, self.path)

    def _evaluate_bases(self, overrides: Overrides) -> dict[str, Any]:
        bases: list[Evaluate] = [base.evaluate for base in self.bases]
        if self._first_base:
            bases[0] = self._first_base
        inherited: dict[str, Any] = {}
        for config in (evaluate(overrides) for evaluate in bases):
            if shared := sorted(inherited.keys() & config.keys()):
                raise ConfigError(f"{self.path}: two of its bases set {shared[0]}; keep only one")
            inherited |= config
        return inherited

    def _run(self, overrides: Overrides) -> dict[str, Any]:
        if not self._code:
            return dict(Config.fromfile(self.path, import_custom_modules=False))
        base = self.origin_of_base(overrides).load()
        exec(self._code, namespace := _Namespace(base, overrides))
        own = {
            name: plain_copy(value)
            for name, value in namespace.items()
            if not (name == "_base_" or name.startswith("__"))
            and not isinstance(value, FunctionType | ModuleType)
        }
        self._unread |= (own.keys() & base.keys()) - namespace.names_read
        return Config._merge_a_into_b(own, base)

    def _expand(self, text: str) -> str:
        """Fill in MMEngine's placeholders, like ``{{fileDirname}}`` and ``{{$NAME:default}}``."""
        of_the_file = dict(
            fileDirname=self.path.parent.as_posix(),
            fileBasename=self.path.name,
            fileBasenameNoExtension=self.path.stem,
            fileExtname=self.path.suffix,
        )
        text = re.sub(r"{{\s*(\w+)\s*}}", lambda it: of_the_file.get(it[1], it[0]), text)
        text = re.sub(r"""{{['"]?\s*\$(\w+)\s*:\s*(\S*?)\s*['"]?}}""", self._from_environment, text)
        return re.sub(r"{{\s*(_base_\.[\w.]+)\s*}}", r"\1", text)

    def _from_environment(self, placeholder: re.Match[str]) -> str:
        name, default = placeholder.groups()
        if not (value := os.environ.get(name, default)):
            raise ConfigError(f"{self.path}: needs the environment variable {name}; set it")
        return value


class _Namespace(dict[str, Any]):
    """The globals of a running config file. Overrides apply to each value that it assigns."""

    def __init__(self, base: ConfigDict, overrides: Overrides) -> None:
        super().__init__(_base_=base)
        self._overrides = overrides
        self.names_read: set[str] = set()

    def __setitem__(self, name: str, value: Any) -> None:
        if name != "_base_":  # the file assigns the bases' paths, and then reads their content
            super().__setitem__(name, overridden(name, value, self._overrides))

    def __getitem__(self, name: str) -> Any:
        self.names_read.add(name)
        return super().__getitem__(name)


def overridden(name: str, value: Any, overrides: Overrides) -> Any:
    """Return a top-level entry of a config, changed by the options that begin with its name."""
    for options in overrides:
        if own := options_of(name, options):
            scratch = Config({} if value is None else {name: plain_copy(value)})
            scratch.merge_from_dict(plain_copy(own))
            value = as_size(scratch[name]) if name == "input_size" else scratch[name]
    return value


def options_of(name: str, options: Options) -> dict[str, Any]:
    """Return the options that change one top-level entry."""
    return {key: value for key, value in options.items() if key.partition(".")[0] == name}


def replacing(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return options that replace these variables whole, where a dict would else be merged."""
    return {
        name: dict(value, _delete_=True) if isinstance(value, Mapping) else value
        for name, value in values.items()
    }


def plain_copy(value: Any) -> Any:
    """Copy nested dicts, lists and tuples. Each ``ConfigDict`` becomes a plain dict."""
    if isinstance(value, Mapping):
        return {key: plain_copy(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(plain_copy, value))
    return value


def as_size(value: Any) -> Size:
    """Return a given ``input_size`` as a tuple, or refuse it."""
    match value:
        case [int(width), int(height)] if min(width, height) > 0:
            return width, height
    raise ConfigError(f"the input_size {value!r} is not a (width, height); give two whole numbers")
