"""Change a config's variable, such as ``codec``, in all the places that were built from it.

MMEngine evaluates a config file once. Assigning to one of its variables afterwards, in a child
config or by ``--cfg-options``, changes nothing that the runner reads. So the file is evaluated
again with the new value. A use is thus found by its name, and what follows from a variable is
whatever the file computes from it.
"""

import inspect
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.codecs import require_multiple
from cjl_mm.engine.config_files import (
    Evaluate,
    Pins,
    base_files,
    evaluating,
    fixed,
    is_evaluating,
    unread_overrides,
)
from cjl_mm.engine.configs import SETTINGS, input_size_of
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size

_COARSEST_STRIDE = 32


def set_variables(cfg: Config, **values: Any) -> None:
    """Change variables of a config wherever they are used.

    In a config file, pass its ``_base_``. A dict is merged into the variable, as in a child
    config. ``input_size`` applies first, so a radius that is given beside it stays as given.

    Example::

        _base_ = ["cjl_compact.py"]
        from cjl_mm.engine import set_variables
        set_variables(_base_, input_size=(192, 224), codec=dict(radius=12), schema="aariz29")
    """
    _set_each(cfg, {name: {name: value} for name, value in values.items()})


def apply_options(cfg: Config, options: Mapping[str, Any]) -> None:
    """Apply ``--cfg-options``, or the same from within a config file to its ``_base_``.

    Variables change first, wherever they are used. Settings follow, and so have the last word.
    """
    by_name: dict[str, dict[str, Any]] = {}
    for key, value in options.items():
        by_name.setdefault(key.partition(".")[0], {})[key] = value
    if "input_size" in options and isinstance(cfg, Config):
        resize_config(cfg, by_name.pop("input_size")["input_size"])
    _set_each(cfg, {name: by_name[name] for name in by_name if name not in SETTINGS})
    for name in (name for name in by_name if name in SETTINGS):
        cfg[name] = _merged(name, by_name[name], cfg.get(name))


def resize_config(cfg: Config, size: Size) -> None:
    """Apply ``--input-size``. Checkpoints record it, so that testing and export follow them."""
    if (size := _as_size(size)) != input_size_of(cfg):
        require_multiple(size, _COARSEST_STRIDE, "the networks' stride")
        set_variables(cfg, input_size=size)
        cfg.resized = True


def idle_override(cfg: Config) -> str | None:
    """Name a variable that a child config or MMPose's ``--cfg-options`` changed to no effect."""
    if not (cfg.filename and Path(cfg.filename).is_file() and base_files(cfg.filename)):
        return None
    with evaluating(cfg.filename) as evaluate:
        stored = evaluate({})
        variables = [name for name in _variables(cfg) if name in stored]
        assigners = unread_overrides(Path(cfg.filename))
        unread = {name: stored[name] for name in variables if name in assigners}
        changed = {name: cfg[name] for name in variables if _differ(cfg[name], stored[name])}
        # Pinned, such a variable would change the settings that its assignment did not reach.
        for values, before in ((unread, {}), (changed, {name: stored[name] for name in changed})):
            if name := _first_with_effect(cfg, evaluate, before, values):
                option = "--input-size W H" if name == "input_size" else "--cfg-options"
                return (
                    f"{assigners.get(name, cfg.filename)}: setting `{name}` has no effect, as its "
                    f"bases have already used it; pass {option} to `cjl train`, or write in the "
                    "config: from cjl_mm.engine import set_variables; "
                    f"set_variables(_base_, {name}=...)"
                )
    return None


def _set_each(cfg: Config, changes: Mapping[str, Mapping[str, Any]]) -> None:
    if unknown := [name for name in changes if name not in cfg or name in SETTINGS]:
        raise ConfigError(
            f"unknown variable {unknown[0]!r}; give a setting's whole key, such as "
            f"optim_wrapper.optimizer.lr, or one of {', '.join(_variables(cfg)) or 'none'}"
        )
    names = sorted(changes, key=lambda name: name != "input_size")
    pins = {name: partial(_merged, name, changes[name]) for name in names}
    if pins:
        (_set_in_loaded if isinstance(cfg, Config) else _set_in_bases)(cfg, pins)


def _set_in_bases(base: Config, pins: Pins) -> None:
    """Replace a running config file's ``_base_`` by what it would be with these variables."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("_base_") is not base:
        frame = frame.f_back
    if frame is None:
        raise ConfigError("set_variables needs a loaded config, or a config file's own _base_")
    with evaluating(frame.f_code.co_filename, before_line=frame.f_lineno) as evaluate:
        if is_evaluating():  # the caller's pins may rightly leave these without effect
            for key, value in _changes(base, base, evaluate(pins)).items():
                base[key] = value
            return
        for count, name in enumerate(pins, start=1):
            after = evaluate(dict(islice(pins.items(), count)))
            _take_over(base, name, _changes(base, base, after))


def _set_in_loaded(cfg: Config, pins: Pins) -> None:
    """Carry over the difference that each variable makes, since a loaded config may be edited."""
    if not cfg.filename:
        raise ConfigError("variables need a config from a file; give the settings' whole keys")
    with evaluating(cfg.filename) as evaluate:
        for name, pin in pins.items():
            values = cfg[name], pin(cfg[name])
            before, after = (evaluate(fixed({name: value})) for value in values)
            _take_over(cfg, name, _changes(cfg, before, after, rescale=name == "input_size"))


def _take_over(cfg: Config, name: str, changes: Mapping[str, Any]) -> None:
    if name in changes and not changes.keys() & SETTINGS:
        raise ConfigError(
            f"changing {name!r} would have no effect, as no setting is built from it; give the "
            "whole key of the setting that you mean, or start from a config that uses the variable"
        )
    for key, value in changes.items():
        cfg[key] = value


def _changes(
    cfg: Config, before: Mapping[str, Any], after: Mapping[str, Any], rescale: bool = False
) -> dict[str, Any]:
    """Return the entries of a config that change if it goes the way from one state to another."""
    keys = [key for key in cfg if key in before and key in after]
    patched = {key: _patched(cfg[key], before[key], after[key], rescale) for key in keys}
    return {key: value for key, value in patched.items() if _differ(value, cfg[key])}


def _patched(own: Any, before: Any, after: Any, rescale: bool) -> Any:
    """Change ``own`` as ``before`` changes into ``after``, except where it was overridden."""
    if not _differ(before, after):
        return own
    if not _differ(own, before):
        return deepcopy(after)
    if all(isinstance(each, Mapping) for each in (own, before, after)):
        kept = {key: own[key] for key in own if key in after or key not in before}
        for key in kept.keys() & before.keys():
            kept[key] = _patched(own[key], before[key], after[key], rescale)
        return {key: after[key] for key in after if key not in before} | kept
    if all(_is_list_of_parts(each) for each in (own, before, after)):
        return _patched_parts(own, before, after, rescale)
    if rescale and isinstance(after, float) and before and isinstance(own, int | float):
        return own * after / before  # a radius keeps its share of the view
    return own


def _patched_parts(own: Any, before: Any, after: Any, rescale: bool) -> list[Any]:
    kinds = [part.get("type") for part in before]
    if kinds == [part.get("type") for part in after]:  # settings of steps change
        if kinds == [part.get("type") for part in own]:
            return list(map(partial(_patched, rescale=rescale), own, before, after))
        pairs = {old.get("type"): (old, new) for old, new in zip(before, after, strict=True)}
        return [
            _patched(part, *pairs[kind], rescale) if (kind := part.get("type")) in pairs else part
            for part in own
        ]
    # Steps come or go, and those that stay keep their own settings.
    own_of = dict(zip(map(repr, before), own, strict=True)) if len(own) == len(before) else None
    return own if own_of is None else [own_of.get(repr(part), part) for part in after]


def _is_list_of_parts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, Mapping) for each in value)


def _differ(one: Any, other: Any) -> bool:
    """Compare two values, where a tuple equals its list, and a part's scope plays no part."""
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        keys = (one.keys() | other.keys()) - {"_scope_"}
        return any(_differ(one.get(key, ...), other.get(key, ...)) for key in keys)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) != len(other) or any(map(_differ, one, other))
    return bool(one != other)


def _merged(name: str, changes: Mapping[str, Any], value: Any) -> Any:
    """Return a top-level entry with the options that begin with its name."""
    scratch = Config({} if value is None else {name: deepcopy(value)})
    scratch.merge_from_dict(deepcopy(dict(changes)))
    return _as_size(scratch[name]) if name == "input_size" else scratch[name]


def _variables(cfg: Config) -> list[str]:
    return sorted(name for name in cfg if name not in SETTINGS and not name.startswith("_"))


def _first_with_effect(
    cfg: Config, evaluate: Evaluate, before: Mapping[str, Any], values: Mapping[str, Any]
) -> str | None:
    def have_effect(names: Sequence[str]) -> bool:
        old = evaluate(fixed({name: before[name] for name in names if name in before}))
        new = evaluate(fixed({name: values[name] for name in names}))
        return bool(_changes(cfg, old, new).keys() & SETTINGS)

    if values and have_effect(list(values)):
        return next((name for name in values if have_effect([name])), None)
    return None


def _as_size(value: Any) -> Size:
    match value:
        case [int(width), int(height)] if min(width, height) > 0:
            return width, height
    raise ConfigError(f"the input_size {value!r} is not a (width, height); give two whole numbers")
