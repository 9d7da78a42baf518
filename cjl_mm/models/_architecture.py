"""A config's ``model`` as plain data in a model folder, and back."""

from collections.abc import Mapping
from typing import Any

from mmengine import ConfigDict, DefaultScope
from mmpose.registry import MODELS

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import ModelError

# Settings that make a component read other files or import other packages.
_NOT_STORED = ("init_cfg", "pretrained", "checkpoint_path", "metainfo", "_scope_")


def to_plain(config: Any, schema: Schema | None = None) -> Any:
    """Keep what shapes the network. Each ``schema`` entry is set to the one given."""
    if isinstance(config, Mapping):
        name = config.get("type", "")
        # MMEngine would import and call any dotted name.
        if not isinstance(name, str) or "." in name:
            raise ModelError(f"{name!r} is no registered name; use one as the component's type")
        plain = {
            key: to_plain(each, schema) for key, each in config.items() if key not in _NOT_STORED
        }
        return {**plain, "schema": schema and schema.to_dict()} if "schema" in plain else plain
    return (
        [to_plain(each, schema) for each in config] if isinstance(config, list | tuple) else config
    )


def build_model(architecture: Mapping[str, Any], schema: Schema) -> Any:
    with DefaultScope.overwrite_default_scope("mmpose"):
        return MODELS.build(ConfigDict(to_plain(architecture, schema))).eval()
