"""Change a config's variable, such as ``codec``, in all the places that were built from it.

MMEngine evaluates a config file once. Assigning to one of its variables afterwards, in a child
config or by ``--cfg-options``, changes nothing that the runner reads.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from mmengine import Config

from cjl_mm.anatomy import load_schema
from cjl_mm.engine._config_parts import SETTINGS, containers, parts
from cjl_mm.engine._input_size import input_size_of, resize_config, resize_parts
from cjl_mm.engine.checks._model_parts import COMBINED_MAPS
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size


def set_variables(cfg: Config, **values: Any) -> None:
    """Change variables of a config wherever they are used.

    In a config file, pass its ``_base_``. A dict is merged into the variable, as in a child
    config. ``input_size`` applies first and scales the discs, as ``--input-size`` does.

    Example::

        _base_ = ["cjl_compact.py"]
        from cjl_mm.engine import set_variables
        set_variables(_base_, input_size=(192, 224), codec=dict(radius=12), schema="aariz29")
    """
    if "input_size" in values:
        resize_parts(cfg, _as_size(values.pop("input_size")))
    for name, value in values.items():
        _set_variable(cfg, name, {name: value})


def apply_options(cfg: Config, options: Mapping[str, Any]) -> None:
    """Apply ``--cfg-options``. One that names a variable changes it wherever it is used."""
    by_name: dict[str, dict[str, Any]] = {}
    for key, value in options.items():
        by_name.setdefault(key.partition(".")[0], {})[key] = value
    for name in [name for name in by_name if name in SETTINGS]:
        cfg.merge_from_dict(by_name.pop(name))
    if "input_size" in options:
        resize_config(cfg, _as_size(by_name.pop("input_size")["input_size"]))
    for name, changes in by_name.items():
        _set_variable(cfg, name, changes)


def is_used(cfg: Config, name: str, value: Any) -> bool:
    """Tell whether any setting of a config holds this value of a variable."""
    if name == "input_size":
        return isinstance(value, list | tuple) and tuple(value) == input_size_of(cfg)
    settings = [cfg[key] for key in cfg if key in SETTINGS]
    return any(_place_in(node, name, value) is not None for node in containers(settings))


def set_landmark_count(model: Any, count: int) -> None:
    """Give the stock heads of a config's ``model`` this many outputs."""
    for head in (part for part in parts(model) if "decoder" in part):
        is_combined = (head["decoder"] or {}).get("heatmap_type") == "combined"
        for key in {"out_channels", "num_joints"} & head.keys():
            head[key] = count * (COMBINED_MAPS if is_combined else 1)
    # A convolutional pose machine already predicts the heatmaps in its backbone.
    for part in parts(model):
        if part.get("backbone", {}).get("type") == "CPM":
            part["backbone"]["out_channels"] = part["head"]["in_channels"] = count


def _set_variable(cfg: Config, name: str, changes: Mapping[str, Any]) -> None:
    if name not in cfg or name in SETTINGS:
        variables = ", ".join(sorted(key for key in cfg if key not in SETTINGS and key[0] != "_"))
        raise ConfigError(
            f"unknown variable {name!r}; give a setting's whole key, such as "
            f"optim_wrapper.optimizer.lr, or one of {variables}"
        )
    before, scratch = deepcopy(cfg[name]), Config({name: deepcopy(cfg[name])})
    scratch.merge_from_dict(dict(changes))
    after = scratch[name]
    for node in list(containers([cfg[key] for key in cfg if key != name])):
        if (place := _place_in(node, name, before)) is Ellipsis:
            for key in before.keys() - after.keys():
                del node[key]
            node.update(deepcopy(after))
        elif place is not None:
            node[place] = deepcopy(after)
    if not is_used(cfg, name, after):
        raise ConfigError(
            f"changing {name!r} would have no effect, as no setting is built from it; "
            "give the whole key of the setting that you mean"
        )
    cfg[name] = after
    if name == "schema":
        set_landmark_count(cfg.get("model"), count := len(load_schema(after)))
        if "num_landmarks" in cfg:
            cfg.num_landmarks = count


def _place_in(node: Any, name: str, value: Any) -> Any:
    """Return where a dict or list holds a variable: a key, a slice, ``...`` for all, or None."""
    if isinstance(node, Mapping):
        if name in node and node[name] == value:
            return name
        # A component may have been built from the variable with further keys.
        if isinstance(value, Mapping) and "type" in value:
            return ... if all(key in node and node[key] == value[key] for key in value) else None
    elif isinstance(node, list) and isinstance(value, list) and value:
        places = (slice(start, start + len(value)) for start in range(len(node)))
        return next((place for place in places if node[place] == value), None)
    return None


def _as_size(value: Any) -> Size:
    match value:
        case [int(width), int(height)] if min(width, height) > 0:
            return width, height
    raise ConfigError(f"the input_size {value!r} is not a (width, height); give two whole numbers")
