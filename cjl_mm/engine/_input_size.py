"""Give a loaded config another input size: that of ``--input-size``, or of a checkpoint."""

from collections.abc import Iterator, Mapping
from typing import Any

from mmengine import Config

from cjl_mm.codecs import require_multiple
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size

SIZE_KEYS = ("input_size", "resized")  # of a checkpoint's meta

_COARSEST_STRIDE = 32
_SIZES_OF_MAPS = ("heatmap_size", "in_featuremap_size")
_CACHE_SIDE_PER_VIEW_SIDE = 1.6  # so that a view that zooms in is as sharp as one at test time


def input_size_of(cfg: Config) -> Size | None:
    """Return the (width, height) of the views that the config's pipelines make, if they say."""
    loaders = [cfg.get(f"{split}_dataloader") for split in ("test", "val", "train")]
    sizes = (part["input_size"] for part in _parts(loaders) if "input_size" in part)
    return next(((width, height) for width, height in sizes), None)


def resize_config(cfg: Config, size: Size) -> None:
    """Change the views, and with them the codecs, the discs' radii, the ViT and the head."""
    size, before = (size[0], size[1]), input_size_of(cfg)
    if before is None:
        raise ConfigError(
            f"{cfg.filename}: no step of its pipelines has an input_size; leave --input-size out"
        )
    if size == before:
        return
    require_multiple(size, _COARSEST_STRIDE, "the networks' stride")
    for part in _parts([cfg[key] for key in cfg]):
        if tuple(part.get("input_size", ())) == before:
            _resize_part(part, before, size)
        if part.get("cache_side"):
            sharp_enough = round(_CACHE_SIDE_PER_VIEW_SIDE * max(size))
            part["cache_side"] = max(part["cache_side"], sharp_enough)
    cfg.input_size, cfg.resized = size, True


def size_record(cfg: Config) -> dict[str, Any]:
    """Return the entries of a checkpoint's ``meta`` that say at what size it was trained."""
    return dict(input_size=input_size_of(cfg), resized=cfg.get("resized", False))


def follow_checkpoint(cfg: Config, meta: Mapping[str, Any]) -> None:
    """Resize a config as the run that wrote a checkpoint did, if that had ``--input-size``."""
    if meta.get("resized"):
        resize_config(cfg, meta["input_size"])


def _parts(node: Any) -> Iterator[Any]:
    """Yield every dict of a config, but for the second stage, whose input is a patch."""
    if isinstance(node, Mapping):
        if node.get("type") != "PatchRefiner":
            yield node
            yield from _parts(list(node.values()))
    elif isinstance(node, list | tuple):
        for child in node:
            yield from _parts(child)


def _resize_part(part: Any, before: Size, size: Size) -> None:
    zooms = [new / old for old, new in zip(before, size, strict=True)]
    part["input_size"] = size
    for key in _SIZES_OF_MAPS:
        if key in part:
            part[key] = tuple(
                round(side * zoom) for side, zoom in zip(part[key], zooms, strict=True)
            )
    if part.get("type") == "DiscOffset":
        for key in ("radius", "sigma"):
            if part.get(key):
                part[key] = part[key] * size[1] / before[1]
    elif part.get("type") == "SimCCLabel" and isinstance(part.get("sigma"), list | tuple):
        # RTMPose's σ grows with the root of each side.
        part["sigma"] = tuple(
            sigma * zoom**0.5 for sigma, zoom in zip(part["sigma"], zooms, strict=True)
        )
