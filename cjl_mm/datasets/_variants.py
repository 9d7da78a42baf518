"""Read a protocol's name with its variants, such as ``single-source:films=25``."""

import re
from collections.abc import Callable
from functools import partial

from cjl_mm.datasets import _resplitting
from cjl_mm.datasets._resplitting import Split
from cjl_mm.exceptions import ConfigError

LEAVE_ONE_DEVICE_OUT = "leave-one-device-out"
ON_TARGETS = "on-targets"
UNLABELLED = "unlabelled"

_BY_PART = {
    "fold": _resplitting.fold,
    ON_TARGETS: _resplitting.on_targets,
    UNLABELLED: _resplitting.unlabelled,
}
_BY_COUNT = {"films": _resplitting.films, "shots": _resplitting.shots}


def name_and_variants(protocol: str) -> tuple[str, list[str]]:
    """Split a protocol at its colons, except at that of a Windows drive."""
    name, *variants = re.split(r":(?![/\\])", protocol)
    return name, variants


def resplitting(variant: str) -> Callable[[Split], Split]:
    """Return what a variant such as ``fold=2/5`` does to a protocol's films."""
    kind, _, value = variant.partition("=")
    numbers = [int(part) for part in value.split("/")] if re.fullmatch(r"\d+(/\d+)?", value) else []
    match numbers:
        case [number, count] if kind in _BY_PART and 1 <= number <= count and count > 1:
            return partial(_BY_PART[kind], number=number, count=count)
        case [count] if kind in _BY_COUNT and count > 0:
            return partial(_BY_COUNT[kind], count=count)
    raise ConfigError(
        f"unknown variant {variant!r} of a protocol; use fold=I/K, {ON_TARGETS}=I/K, "
        f"{UNLABELLED}=I/K, films=N, shots=N or without=DEVICE, or in a benchmark folds=K, "
        f"{ON_TARGETS}, {UNLABELLED} or {LEAVE_ONE_DEVICE_OUT}"
    )
