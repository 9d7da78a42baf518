"""From a benchmark's protocol to the protocols of its folds, whose test films are pooled."""

import re
from itertools import product
from pathlib import Path

from cjl_mm.benchmark._suite import slug
from cjl_mm.datasets import (
    LEAVE_ONE_DEVICE_OUT,
    ON_TARGETS,
    PROTOCOLS,
    UNLABELLED,
    load_protocol,
    name_and_variants,
    select_films,
    without,
)
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import default_data_root


def folds_of(protocol: str, split: str) -> list[str]:
    """Return the protocols to train, reading labels so that missing data stops all at once."""
    name, variants = name_and_variants(protocol)
    if name == LEAVE_ONE_DEVICE_OUT:
        names = [without(device) for device in _present_sources("all-devices")]
    else:
        names = [name]
    choices = [_expanded(variant, name) for variant in variants]
    folds = [":".join(parts) for parts in product(names, *choices)]
    if split == "val" and not all(load_protocol(fold).can_validate for fold in folds):
        raise ConfigError(f"{protocol} has no validation films; use another protocol")
    for role in ("train", split):
        select_films(default_data_root(), folds[0], role)
    return folds


def folder_name(protocol: str) -> str:
    """Name a fold's folder, without the path of any protocol file."""
    name, variants = name_and_variants(protocol)
    return slug(" ".join([name if name in PROTOCOLS else Path(name).stem, *variants]))


def _expanded(variant: str, name: str) -> list[str]:
    if variant == LEAVE_ONE_DEVICE_OUT:
        return [f"without={device}" for device in _present_sources(name)]
    if variant in (ON_TARGETS, UNLABELLED):
        return [f"{variant}=1/2", f"{variant}=2/2"]
    if folds := re.fullmatch(r"folds=([1-9]\d*)", variant):
        return [f"fold={number}/{folds[1]}" for number in range(1, int(folds[1]) + 1)]
    return [variant]


def _present_sources(name: str) -> list[str]:
    present = {film.device for film in select_films(default_data_root(), name, "train")[0]}
    return [device for device in load_protocol(name).sources if device in present]
