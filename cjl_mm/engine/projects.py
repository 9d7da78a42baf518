"""Support for the configs that ``cjl init`` writes, on any base model and on any machine."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.engine.variables import set_variables
from cjl_mm.imaging import Size
from cjl_mm.resources import CONFIGS_DIR

_RADIUS_PER_SIGMA = 3.5

_find_base = Config._get_cfg_path


def fit_to_labels(
    base: Config,
    schema: str,
    protocol: str,
    input_size: Size,
    sigma: float | None = None,
    flips: bool = False,
    patches: Mapping[str, Any] | None = None,
) -> None:
    """Adapt a config file's ``_base_``, which may be any model, to your own labelled films.

    Args:
        schema: The file that lists the landmarks.
        protocol: The file that lists the films and their splits.
        input_size: The (width, height) of the network input.
        sigma: The width of ``DiscOffset`` targets, in input pixels. Other codecs are not changed.
        flips: Whether training mirrors half of the films, at random.
        patches: For ``cjl_coarse_to_fine`` and its children: the ``side`` of a patch and its
            ``unit``, the ``count`` that is cut from each training film, and the ``cache_side``
            to which training shrinks the films.
    """
    values: dict[str, Any] = dict(schema=schema, protocol=protocol, input_size=input_size)
    if patches and "patch_side" in base:
        values.update(
            patch_side=patches["side"],
            refinement=dict(unit=patches["unit"]),
            patch_geometry=dict(count=patches["count"]),
            cache_side=patches["cache_side"],
        )
    if flips:
        values["view_geometry"] = dict(flip_prob=0.5)
    if sigma and (codec := base.get("codec", {})).get("type") == "DiscOffset":
        values["codec"] = dict(radius=max(_RADIUS_PER_SIGMA * sigma, codec.get("stride", 4)))
        if codec.get("sigma"):
            values["codec"]["sigma"] = sigma
    set_variables(base, **values)


def _find_base_in_this_install(base: str, filename: str) -> tuple[str, str | None]:
    """Find a base. The projects of version 0.2 name theirs by its path in that install."""
    path, scope = _find_base(base, filename)
    _, was_built_in, name = base.rpartition("/configs/")
    if was_built_in and name == "cjl_compact.py" and not Path(path).exists():
        return str(CONFIGS_DIR / name), None
    return path, scope


Config._get_cfg_path = staticmethod(_find_base_in_this_install)
