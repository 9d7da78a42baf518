"""Refuse a config whose model, schema, input size, targets and pipeline steps disagree."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from mmpose.datasets import transforms as stock
from mmpose.datasets.transforms import GenerateTarget
from torch import nn

from cjl_mm.anatomy import Schema
from cjl_mm.codecs import ContourHeatmap, DiscOffset
from cjl_mm.datasets import FitView
from cjl_mm.engine.configs import parts
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size
from cjl_mm.models import VotingHead

DISC_RADIUS = "disc_radius"  # the key in a checkpoint's meta
COMBINED_MAPS = 3  # for each landmark, in UDP's "combined" type: a heatmap and two offsets

# The attributes that give a codec's numbers their meaning.
_UNITS = ("radius", "grid", "heatmap_size", "simcc_split_ratio", "heatmap_type")

_NO_PAIRS = "would mix up left and right; give the schema {} `pairs`"
_BOX_TRANSFORMS = stock.RandomBBoxTransform | stock.RandomHalfBody | stock.TopdownAffine


def require_schema(model: nn.Module, schema: Schema) -> None:
    """Refuse a part with another schema, or a stock head with another number of outputs."""
    for part in model.modules():
        name, own = type(part).__name__, getattr(part, "schema", schema)
        if (own.names, own.target_curves) != (schema.names, schema.target_curves):
            raise ConfigError(
                f"{name} has the schema {own.name} but the dataset has {schema.name}; "
                "give both the same `schema`"
            )
        if not hasattr(part, "decoder"):
            continue
        is_combined = getattr(part.decoder, "heatmap_type", None) == "combined"
        needed = len(schema) * (COMBINED_MAPS if is_combined else 1)
        for key in ("out_channels", "num_joints"):
            if (outputs := getattr(part, key, needed)) != needed:
                raise ConfigError(
                    f"{name} has {outputs} outputs but {schema.name} has {len(schema)} landmarks; "
                    f"set its {key}={needed}"
                )


def require_view_size(model: nn.Module, view_size: Size) -> None:
    """Refuse a part that is built for another input size."""
    for part in model.modules():
        size = getattr(getattr(part, "decoder", part), "input_size", view_size)
        if tuple(size) != tuple(view_size):
            raise ConfigError(
                f"{type(part).__name__} expects {tuple(size)} px but the pipeline makes "
                f"{tuple(view_size)}; give the ViT, the codecs and the pipelines one input_size"
            )


def require_one_codec(model: nn.Module, steps: list[Any]) -> None:
    """Refuse a head that decodes its maps differently from how the pipeline encodes them."""
    encoders = [
        encoder
        for step in steps
        if isinstance(step, GenerateTarget)
        for encoder in (step.encoder if isinstance(step.encoder, list) else [step.encoder])
        if _is_known(encoder) and not isinstance(encoder, ContourHeatmap)
    ]
    for decoder in filter(_is_known, _decoders(model)):
        differences = [_difference(decoder, encoder) for encoder in encoders]
        if differences and all(differences):
            raise ConfigError(
                f"the head decodes with {differences[0]}; change the variable `codec`, which "
                "sets both, as by --cfg-options codec.KEY=VALUE"
            )


def disc_radius(model: nn.Module) -> float | None:
    """Return the radius in pixels that is the unit of the head's offsets, if it predicts any."""
    radii = (decoder.radius for decoder in _decoders(model) if isinstance(decoder, DiscOffset))
    return next(radii, None)


def require_trained_radius(model: nn.Module, meta: Mapping[str, Any], view_size: Size) -> None:
    """Refuse a disc radius other than the checkpoint's, since it is the unit of the offsets."""
    radius, trained = disc_radius(model), meta.get(DISC_RADIUS)
    if not (radius and trained):
        return
    scaled = trained * view_size[1] / (meta.get("input_size") or view_size)[1]
    if not (math.isclose(radius, trained) or math.isclose(radius, scaled)):
        raise ConfigError(
            f"the checkpoint learned offsets with radius={scaled:g}, but the config has "
            f"{radius:g}; use the config that training wrote to its work folder"
        )


def _decoders(model: nn.Module) -> Iterator[Any]:
    return (part.decoder for part in model.modules() if hasattr(part, "decoder"))


def _is_known(codec: object) -> bool:
    """Tell MMPose's codecs and ours from a user's, whose pairing we cannot judge."""
    return isinstance(codec, DiscOffset) or type(codec).__module__.startswith("mmpose.codecs")


def _difference(decoder: Any, encoder: Any) -> str | None:
    if not (isinstance(decoder, type(encoder)) or isinstance(encoder, type(decoder))):
        return f"{type(decoder).__name__} but the targets are of {type(encoder).__name__}"
    # Decoding never reads a disc's sigma, so a different one in the head is surely a mistake.
    has_sigma = isinstance(decoder, DiscOffset) and decoder.sigma
    for key in (*_UNITS, "sigma") if has_sigma else _UNITS:
        own, theirs = getattr(decoder, key, None), getattr(encoder, key, None)
        if key == "grid" and own and theirs:
            key, own, theirs = "stride", own.stride, theirs.stride
        if np.asarray(own).tolist() != np.asarray(theirs).tolist():  # a tuple equals its list
            return f"{key}={own} but the targets have {key}={theirs}"
    return None


def steps_of(dataset: Any) -> list[Any]:
    """Return the pipeline steps of a dataset, of the datasets within it, and within steps."""
    members = [dataset.dataset] if hasattr(dataset, "dataset") else getattr(dataset, "datasets", ())
    own = _flattened(getattr(dataset, "pipeline", None))
    return [*own, *(step for member in members for step in steps_of(member))]


def require_one_geometry(steps: list[Any]) -> None:
    """Refuse MMPose's geometric steps beside ``FitView`` or ``RandomView``."""
    if not any(isinstance(step, FitView) for step in steps):
        return
    for step in steps:
        if isinstance(step, stock.RandomFlip):
            raise ConfigError(
                "RandomFlip would mirror the image but not its targets; remove it, and use "
                "RandomView's flip_prob"
            )
        if isinstance(step, _BOX_TRANSFORMS):
            raise ConfigError(
                f"{type(step).__name__} works on a box, which FitView and RandomView ignore; "
                "remove it, and use RandomView's zoom, degrees and shift"
            )


def require_pairs_for_flips(steps: list[Any], schema: Schema) -> None:
    """Refuse to mirror films unless the schema says which landmarks then swap."""
    partners = schema.mirror_indices
    has_pairs = any(partner is not None for partner in partners)
    if any(getattr(step, "flip_prob", 0) for step in steps):
        if not has_pairs:
            raise ConfigError(f"flip_prob {_NO_PAIRS.format(schema.name)}, or set flip_prob=0")
        if schema.pairs and schema.traced_targets:
            raise ConfigError("traced outlines have no pairs to swap; set flip_prob=0")
    if None in partners and any(isinstance(step, stock.RandomFlip) for step in steps):
        raise ConfigError(f"RandomFlip {_NO_PAIRS.format(schema.name)} for every landmark")


def require_mirroring_for_flip_test(
    model: nn.Module, schema: Schema, training_config: object
) -> None:
    """Refuse ``flip_test`` for a model that never sees a mirrored film, or cannot swap sides."""
    if not any(getattr(part, "test_cfg", {}).get("flip_test") for part in model.modules()):
        return
    steps = list(parts(training_config))
    if not any(step.get("type") == "RandomFlip" or step.get("flip_prob") for step in steps):
        raise ConfigError(
            "flip_test averages in a mirrored film, which training never shows; set flip_test=False"
        )
    is_ours = any(isinstance(part, VotingHead) for part in model.modules())
    if None in schema.mirror_indices and not (is_ours and schema.pairs):
        raise ConfigError(f"flip_test {_NO_PAIRS.format(schema.name)}, or set flip_test=False")


def _flattened(step: Any) -> Iterator[Any]:
    inner = getattr(step, "transforms", ())
    for member in inner if isinstance(inner, list | tuple) else [inner]:
        yield member
        yield from _flattened(member)
