"""Give a loaded config another input size: that of ``--input-size``, or of a checkpoint."""

from collections.abc import Mapping
from typing import Any

from mmengine import Config

from cjl_mm.codecs import require_multiple
from cjl_mm.engine._config_parts import parts
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size

SIZE_KEYS = ("input_size", "resized")  # of a checkpoint's meta

_COARSEST_STRIDE = 32
_SIZES_OF_MAPS = ("heatmap_size", "in_featuremap_size")
_CACHE_SIDE_PER_VIEW_SIDE = 1.6  # so that a view that zooms in is as sharp as one at test time


def input_size_of(cfg: Config) -> Size | None:
    """Return the (width, height) of the views that the config's pipelines make, if they say."""
    loaders = [cfg.get(f"{split}_dataloader") for split in ("test", "val", "train")]
    sizes = (part["input_size"] for part in parts(loaders) if "input_size" in part)
    return next(((width, height) for width, height in sizes), None)


def resize_config(cfg: Config, size: Size) -> None:
    """Change the views' size, and with it the codecs, the discs' radii, the ViT and the head.

    The run's checkpoints record this, so that testing and export follow them.
    """
    if tuple(size) != input_size_of(cfg):
        require_multiple(size, _COARSEST_STRIDE, "the networks' stride")
        resize_parts(cfg, size)
        cfg.resized = True


def resize_parts(cfg: Config, size: Size) -> None:
    """Give every part of a config that has the views' size another one."""
    size, before = (size[0], size[1]), input_size_of(cfg)
    if before is None:
        raise ConfigError("no step of the pipelines has an input_size; leave --input-size out")
    # The second stage's input is a patch, which may happen to have the views' size.
    for part in parts([cfg[key] for key in cfg], skip="PatchRefiner"):
        # A stock head may state the size only in its decoder.
        if tuple(part.get("input_size") or _decoder_size(part)) == before:
            _resize_part(part, before, size)
        if part.get("cache_side"):
            sharp_enough = round(_CACHE_SIDE_PER_VIEW_SIDE * max(size))
            part["cache_side"] = max(part["cache_side"], sharp_enough)
    cfg.input_size = size


def size_record(cfg: Config) -> dict[str, Any]:
    """Return the entries of a checkpoint's ``meta`` that say at what size it was trained."""
    return dict(input_size=input_size_of(cfg), resized=cfg.get("resized", False))


def follow_size(cfg: Config, meta: Mapping[str, Any]) -> None:
    """Resize a config as the run that wrote a checkpoint did, if that had ``--input-size``."""
    if meta.get("resized"):
        resize_config(cfg, meta["input_size"])


def _decoder_size(part: Any) -> Any:
    decoder = part.get("decoder")
    return decoder.get("input_size", ()) if isinstance(decoder, Mapping) else ()


def _resize_part(part: Any, before: Size, size: Size) -> None:
    zooms = [new / old for old, new in zip(before, size, strict=True)]
    if "input_size" in part:
        part["input_size"] = size
    for key in _SIZES_OF_MAPS:
        if key in part:
            part[key] = tuple(
                round(side * zoom) for side, zoom in zip(part[key], zooms, strict=True)
            )
    if "out_shape" in part:  # MSPNHead's, in rows and columns
        rows, columns = part["out_shape"]
        part["out_shape"] = round(rows * zooms[1]), round(columns * zooms[0])
    if part.get("type") == "DiscOffset":
        for key in ("radius", "sigma"):
            if part.get(key):
                part[key] = part[key] * size[1] / before[1]
    elif part.get("type") == "SimCCLabel" and isinstance(part.get("sigma"), list | tuple):
        # RTMPose's σ grows with the root of each side.
        part["sigma"] = tuple(
            sigma * zoom**0.5 for sigma, zoom in zip(part["sigma"], zooms, strict=True)
        )
