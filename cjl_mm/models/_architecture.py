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
    """Return what shapes a network as plain data, with each ``schema`` set to the one given."""
    if isinstance(config, Mapping):
        name = config.get("type", "")
        # MMEngine would import and call any dotted name.
        if not isinstance(name, str) or "." in name:
            raise ModelError(f"{name!r} is not a registered name; use one as the component's type")
        plain = {
            key: to_plain(member, schema)
            for key, member in config.items()
            if key not in _NOT_STORED
        }
        return {**plain, "schema": schema and schema.to_dict()} if "schema" in plain else plain
    return (
        [to_plain(member, schema) for member in config]
        if isinstance(config, list | tuple)
        else config
    )


def build_model(architecture: Mapping[str, Any], schema: Schema) -> Any:
    """Build a model from its config or its ``to_plain`` form, ready to predict."""
    with DefaultScope.overwrite_default_scope("mmpose"):
        return MODELS.build(ConfigDict(to_plain(architecture, schema))).eval()
