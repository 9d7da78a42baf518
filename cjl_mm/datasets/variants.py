"""The variants of a protocol, such as ``single-source:films=25``, which move films about.

Each goes by a digest of the films' names, so it is the same on every machine and for every seed.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from cjl_mm.exceptions import ConfigError
from cjl_mm.io import LabelledFilm

LEAVE_ONE_DEVICE_OUT = "leave-one-device-out"
ON_TARGETS = "on-targets"
UNLABELLED = "unlabelled"


class Split(NamedTuple):
    """A protocol's training films, and its test films of source and of target devices."""

    train: list[LabelledFilm]
    source_test: list[LabelledFilm]
    target_test: list[LabelledFilm]


def fold(split: Split, number: int, count: int) -> Split:
    """Pool the sources' training and test films, and test on one of ``count`` parts."""
    held_out, others = _deal([*split.train, *split.source_test], number, count)
    return Split(others, held_out, split.target_test)


def on_targets(split: Split, number: int, count: int) -> Split:
    """Test on one part of the targets' films, and train on the others in place of the sources.

    Training takes no more films than the sources have, so that only the devices differ.
    """
    held_out, others = _deal(split.target_test, number, count)
    return Split(_shuffled(others)[: len(split.train)], split.source_test, held_out)


def unlabelled(split: Split, number: int, count: int) -> Split:
    """Test on one part of the targets' films, and add the others to training without labels."""
    held_out, others = _deal(split.target_test, number, count)
    bare = [replace(film, landmarks={}, by_labeller={}) for film in others]
    return Split([*split.train, *bare], split.source_test, held_out)


def films(split: Split, count: int) -> Split:
    """Keep ``count`` training films. Those of a smaller count are among those of a larger."""
    _require(split.train, count, "the training split")
    return split._replace(train=_shuffled(split.train)[:count])


def shots(split: Split, count: int) -> Split:
    """Move ``count`` films of each target device from testing to training."""
    _require(split.target_test, 1, "the target split")
    train, test = list(split.train), []
    for device, members in groupby(_by_device(split.target_test), lambda film: film.device):
        _require(own := list(members), count + 1, device)
        train += own[:count]
        test += own[count:]
    return Split(train, split.source_test, test)


def _deal(
    pool: list[LabelledFilm], number: int, count: int
) -> tuple[list[LabelledFilm], list[LabelledFilm]]:
    """Deal films out like cards, so that each part has its share of each device."""
    _require(pool, count, "the split to be divided")
    others = _by_device(pool)
    held_out = others[number - 1 :: count]
    del others[number - 1 :: count]
    return held_out, others


def _by_device(pool: Iterable[LabelledFilm]) -> list[LabelledFilm]:
    return sorted(_shuffled(pool), key=lambda film: film.device)


def _shuffled(pool: Iterable[LabelledFilm]) -> list[LabelledFilm]:
    def digest(film: LabelledFilm) -> bytes:
        return hashlib.sha256(f"{film.device}/{film.path.stem}".encode(errors="replace")).digest()

    return sorted(pool, key=digest)


def _require(pool: Collection[LabelledFilm], count: int, what: str) -> None:
    if len(pool) < count:
        raise ConfigError(
            f"{what} has {len(pool)} films, and the protocol's variant needs {count}; "
            "ask for fewer, or use another protocol"
        )


_BY_PART = {
    "fold": fold,
    ON_TARGETS: on_targets,
    UNLABELLED: unlabelled,
}
_BY_COUNT = {"films": films, "shots": shots}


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
