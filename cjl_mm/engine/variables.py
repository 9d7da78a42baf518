"""Change a config's variable, such as ``codec``, in all the places that were built from it.

MMEngine evaluates a config file once. Assigning to one of its variables afterwards, in a child
config or by ``--cfg-options``, changes nothing that the runner reads. So the file is evaluated
again with the new value. A use is thus found by its name, and what follows from a variable is
whatever the file computes from it.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.utils import import_modules_from_strings

from cjl_mm.codecs import require_multiple
from cjl_mm.engine.config_files import (
    ConfigFile,
    Options,
    Origin,
    as_size,
    options_of,
    overridden,
    plain_copy,
    replacing,
)
from cjl_mm.engine.configs import SETTINGS, input_size_of
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size

_COARSEST_STRIDE = 32


def read_config(path: str | Path, options: Options) -> Config:
    """Evaluate a config file with ``--cfg-options``, and import the components that it names."""
    if Config._is_lazy_import(str(path)):  # MMEngine's other syntax, which has no variables
        apply_options(cfg := Config.fromfile(path), options)
        return cfg
    file = ConfigFile(path)
    apply_options(content := Origin(file.evaluate).load(), options)
    cfg = Config(plain_copy(content), filename=path)
    vars(cfg)["_file"] = file
    vars(cfg)["_given_numbers"] = [
        name for name in _variables(cfg) if isinstance(options.get(name), int | float)
    ]
    if "input_size" in options and input_size_of(cfg) != input_size_of(file.evaluate()):
        _record_resize(cfg, cfg.input_size)
    import_components(cfg)
    return cfg


def import_components(cfg: Config) -> None:
    """Import the modules that a config lists under ``custom_imports``."""
    if cfg.get("custom_imports"):
        import_modules_from_strings(**cfg.custom_imports)


def set_variables(cfg: Config, **values: Any) -> None:
    """Change variables of a config wherever they are used.

    In a config file, pass its ``_base_``. A dict is merged into the variable, as in a child
    config. ``input_size`` applies first, so a radius that is given beside it stays as given.

    Example::

        _base_ = ["cjl_compact.py"]
        from cjl_mm.engine import set_variables
        set_variables(_base_, input_size=(192, 224), codec=dict(radius=12), schema="aariz29")
    """
    _set_variables(cfg, plain_copy(values))


def apply_options(cfg: Config, options: Options) -> None:
    """Apply ``--cfg-options`` to a loaded config, or within a config file to its ``_base_``.

    Variables change first, wherever they are used. Settings follow, and so have the last word.
    """
    variables = {key: options[key] for key in options if key.partition(".")[0] not in SETTINGS}
    if "input_size" in variables and isinstance(cfg, Config):
        resize_config(cfg, variables.pop("input_size"))
    _set_variables(cfg, plain_copy(variables))
    for name in (name for name in _names_in(options) if name in SETTINGS):
        cfg[name] = overridden(name, cfg.get(name), (options,))


def resize_config(cfg: Config, size: Size) -> None:
    """Apply ``--input-size``. Checkpoints record it, so that testing and export follow them."""
    if (size := as_size(size)) != input_size_of(cfg):
        _record_resize(cfg, size)
        set_variables(cfg, input_size=size)


def ineffective_override(cfg: Config) -> str | None:
    """Name a variable that a child config or MMPose's ``--cfg-options`` changed to no effect."""
    if not (cfg.filename and Path(cfg.filename).is_file() and (file := _file_of(cfg)).bases):
        return None
    stated, assigned_in = file.evaluate(), file.unread_variables()
    values = {name: plain_copy(cfg[name]) for name in _variables(cfg) if name in stated}
    suspects = [name for name in values if name in assigned_in or values[name] != stated[name]]

    def would_change_settings(*names: str) -> bool:
        after = file.evaluate((replacing({name: values[name] for name in names}),))
        return bool(_changes(cfg, stated, after).keys() & SETTINGS)

    if not (suspects and would_change_settings(*suspects)):
        return None
    name = next(filter(would_change_settings, suspects), suspects[0])
    option = "--input-size W H" if name == "input_size" else "--cfg-options"
    return (
        f"{assigned_in.get(name, cfg.filename)}: setting `{name}` has no effect, as its bases have "
        f"already used it; pass {option} to `cjl train`, or write in the config: "
        f"from cjl_mm.engine import set_variables; set_variables(_base_, {name}=...)"
    )


def _set_variables(cfg: Config, options: Options) -> None:
    names = sorted(_names_in(options), key=lambda name: name != "input_size")
    if unknown := [name for name in names if name not in cfg or name in SETTINGS]:
        raise ConfigError(
            f"unknown variable {unknown[0]!r}; give a setting's whole key, such as "
            f"optim_wrapper.optimizer.lr, or one of {', '.join(_variables(cfg)) or 'none'}"
        )
    if isinstance(cfg, Config):
        for name in names:
            _require_effect(name, _set_in_loaded(cfg, name, options))
    elif names and ((origin := Origin.of(cfg)).overrides or origin.is_built_in):
        # A child's overrides may rightly leave these without effect, and our own files are tested.
        _set_in_base(cfg, origin, options)
    else:
        for name in names:
            _require_effect(name, _set_in_base(cfg, Origin.of(cfg), options_of(name, options)))


def _set_in_base(base: Config, origin: Origin, options: Options) -> dict[str, Any]:
    changed = replace(origin, evaluate=lambda later: origin.evaluate((options, *later)))
    changed.attach_to(base)
    return _update(base, origin.evaluate(origin.overrides), changed.evaluate(origin.overrides))


def _set_in_loaded(cfg: Config, name: str, options: Options) -> dict[str, Any]:
    if not cfg.filename:
        raise ConfigError("variables need a config from a file; give the settings' whole keys")
    file, value = _file_of(cfg), plain_copy(cfg[name])
    # A number from --cfg-options, such as heatmap_stride, may enter a formula with this variable.
    given = {other: cfg[other] for other in vars(cfg).get("_given_numbers", ())}
    if value != file.evaluate().get(name):
        given[name] = value
    current = (replacing(given),) if given else ()
    before, after = file.evaluate(current), file.evaluate((*current, options_of(name, options)))
    return _update(cfg, before, after, rescale=name == "input_size")


def _update(cfg: Config, before: Options, after: Options, rescale: bool = False) -> dict[str, Any]:
    changes = _changes(cfg, before, after, rescale)
    for key, value in changes.items():
        cfg[key] = plain_copy(value)
    return changes


def _changes(cfg: Config, before: Options, after: Options, rescale: bool = False) -> dict[str, Any]:
    """Return the entries of ``cfg`` that change when its file gives ``after`` for ``before``."""
    keys = [key for key in cfg if key in before and key in after and before[key] != after[key]]
    own = {key: plain_copy(cfg[key]) for key in keys}
    merged = {key: _keeping_edits(own[key], before[key], after[key], rescale) for key in keys}
    return {key: merged[key] for key in keys if merged[key] != own[key]}


def _keeping_edits(own: Any, before: Any, after: Any, rescale: bool) -> Any:
    """Return ``after``, but keep the edits that were made to ``before`` to give ``own``.

    Edits come from a setting's option or from Python. With ``rescale``, an edited radius changes
    by the same factor as the one that it replaced.
    """
    if own == before:
        return after
    if all(isinstance(each, dict) for each in (own, before, after)):
        merged = {key: after[key] for key in after if key not in before} | own
        for key in own.keys() & before.keys():
            if key in after:
                merged[key] = _keeping_edits(own[key], before[key], after[key], rescale)
            else:
                del merged[key]
        return merged
    if all(map(_is_pipeline, (own, before, after))):
        own, before, after = map(_steps_by_type, (own, before, after))
        merged = _keeping_edits(own, before, after, rescale)
        order = after if list(own) == list(before) else own
        return [merged[step] for step in order if step in merged]
    if rescale and isinstance(own, int | float) and isinstance(after, float) and before:
        return own if after == before else own * after / before
    return own


def _is_pipeline(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(step, dict) for step in value)


def _steps_by_type(steps: list[dict[str, Any]]) -> dict[tuple[str, int], dict[str, Any]]:
    """Name each step by its type, and by how many steps of that type precede it."""
    named, seen = {}, Counter[str]()
    for step in steps:
        named[kind := step.get("type", ""), seen[kind]] = step
        seen[kind] += 1
    return named


def _require_effect(name: str, changes: Options) -> None:
    if name in changes and not changes.keys() & SETTINGS:
        raise ConfigError(
            f"changing {name!r} would have no effect, as no setting is built from it; give the "
            "whole key of the setting that you mean, or start from a config that uses the variable"
        )


def _record_resize(cfg: Config, size: Size) -> None:
    require_multiple(size, _COARSEST_STRIDE, "the networks' stride")
    cfg.resized = True


def _file_of(cfg: Config) -> ConfigFile:
    if "_file" not in vars(cfg):  # MMEngine loaded the config
        vars(cfg)["_file"] = ConfigFile(cfg.filename)
    return vars(cfg)["_file"]


def _names_in(options: Options) -> list[str]:
    return list(dict.fromkeys(key.partition(".")[0] for key in options))


def _variables(cfg: Config) -> list[str]:
    return sorted(name for name in cfg if name not in SETTINGS and not name.startswith("_"))
