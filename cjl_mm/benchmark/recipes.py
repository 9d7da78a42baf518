"""Describe a run's config by a file, a base, and options such as ``cjl train`` takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.benchmark.suite import Row, Suite
from cjl_mm.engine.config_files import ConfigFile, Origin, Overrides, plain_copy
from cjl_mm.engine.configs import SETTINGS, blaming_the_config
from cjl_mm.engine.variables import apply_options, import_components
from cjl_mm.exceptions import ConfigError


@dataclass(frozen=True)
class Recipe:
    """A config file with options, and perhaps with another first ``_base_``."""

    config: Path
    base: "Recipe | None" = None
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, row: Row) -> "Recipe":
        """Return a row's config on its base, without any options."""
        base = None
        for config in reversed(row.bases):
            base = cls(config, base)
        return cls(row.config, base)

    def with_options(self, options: Mapping[str, Any]) -> "Recipe":
        """Return the recipe with further options, which win over its own."""
        return replace(self, options={**self.options, **options})

    def load(self) -> Config:
        """Evaluate the recipe."""
        with blaming_the_config(f"{self.config}: cannot be read"):
            import_components(cfg := Config(self._evaluate()))
        return cfg

    def _evaluate(self, overrides: Overrides = ()) -> dict[str, Any]:
        apply_options(content := Origin(self._file.evaluate, overrides).load(), self.options)
        return plain_copy(content)

    @cached_property
    def _file(self) -> ConfigFile:
        return ConfigFile(self.config, first_base=self.base._evaluate if self.base else None)


def shared_options(suite: Suite) -> dict[str, dict[str, Any]]:
    """Return the suite's options that apply to each row. A second stage inherits its first's.

    An option skips the rows that lack its component. One that sets ``pretrained`` serves every
    row with that network, wherever in the model the row has it.
    """
    rows = [row for row in suite.rows if not (row.after or row.weights_of)]
    size = dict(input_size=suite.input_size) if suite.input_size else {}
    shared: dict[str, dict[str, Any]] = {row.name: dict(size) for row in rows}
    if not suite.options:
        return shared
    rows.sort(key=lambda row: row.name != suite.reference)
    configs = {row.name: Recipe.of(row).with_options(row.options or {}).load() for row in rows}
    for key, value in suite.options.items():
        places = {name: [key] for name, cfg in configs.items() if _accepts_option(cfg, key)}
        if not places:
            raise ConfigError(f"no row of the suite has the setting {key}; check its spelling")
        component, _, setting = key.rpartition(".")
        network = _setting_at(configs[next(iter(places))], f"{component}.model_name")
        if setting == "pretrained" and network:
            places = {
                name: _pretrained_keys(network, cfg.model, "model") for name, cfg in configs.items()
            }
        for name, keys in places.items():
            shared[name] |= dict.fromkeys(keys, value)
    return shared


def _accepts_option(cfg: Config, key: str) -> bool:
    name, component = key.partition(".")[0], key.rpartition(".")[0]
    if name == "model" and component:
        return _setting_at(cfg, component) is not None
    return name in SETTINGS or name in cfg


def _setting_at(node: Any, key: str) -> Any:
    for name in key.split("."):
        if isinstance(node, list | tuple) and name.isdigit():
            node = dict(enumerate(node)).get(int(name))
        else:
            node = node.get(name) if hasattr(node, "get") else None
    return node


def _pretrained_keys(network: str, node: Any, key: str) -> list[str]:
    """Return the key of ``pretrained`` in each component that is this network of timm."""
    if not isinstance(node, Mapping):
        return []
    if node.get("model_name") == network:
        return [f"{key}.pretrained"]
    return [use for name in node for use in _pretrained_keys(network, node[name], f"{key}.{name}")]
