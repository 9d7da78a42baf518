"""The variants of a protocol, such as ``single-source:films=25``, which change its splits.

Each orders the films by a digest of their names, so it is the same on every machine and for every
seed. All films of one patient stay in one split.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sized
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from cjl_mm.exceptions import ConfigError
from cjl_mm.io import LabelledFilm
from cjl_mm.io.labels.entries import fold_names

LEAVE_ONE_DEVICE_OUT = "leave-one-device-out"
ON_TARGETS = "on-targets"
UNLABELLED = "unlabelled"

_VALIDATION_SHARE = 7  # if a fold has no validation films, it takes every seventh patient

Films = list[LabelledFilm]


class Split(NamedTuple):
    """A protocol's training films, its test films of sources and of targets, and its val films."""

    train: Films
    source_test: Films
    target_test: Films
    val: Films


def fold(split: Split, number: int, count: int) -> Split:
    """Pool the sources' training and test films, and test on one of ``count`` parts."""
    pool = [*split.train, *split.source_test]
    if any(film.fold for film in pool):
        return _stated_fold(split, number, count)
    held_out, others = _partition(pool, number, count)
    return split._replace(train=others, source_test=held_out)


def on_targets(split: Split, number: int, count: int) -> Split:
    """Test on one part of the targets' films, and train on the others in place of the sources.

    Training takes no more films than the sources have, so that only the devices differ.
    """
    held_out, others = _partition(split.target_test, number, count)
    return split._replace(train=_first(others, len(split.train)), target_test=held_out)


def unlabelled(split: Split, number: int, count: int) -> Split:
    """Test on one part of the targets' films, and add the others to training without labels."""
    held_out, others = _partition(split.target_test, number, count)
    bare = [replace(film, landmarks={}, by_labeller={}) for film in others]
    return split._replace(train=[*split.train, *bare], target_test=held_out)


def films(split: Split, count: int) -> Split:
    """Keep ``count`` training films. Those of a smaller count are among those of a larger."""
    _require(split.train, count, "the training split")
    return split._replace(train=_first(split.train, count))


def shots(split: Split, count: int) -> Split:
    """Move ``count`` films of each target device from testing to training.

    Their patients' other films are neither trained on nor tested.
    """
    _require(split.target_test, 1, "the target split")
    moved, test = [], []
    for device in sorted({film.device for film in split.target_test}):
        own = [film for film in split.target_test if film.device == device]
        _require(own, count + 1, device)
        own = _first(own, len(own))
        moved += own[:count]
        test += own[count:]
    return split._replace(train=[*split.train, *moved], target_test=without_patients(test, moved))


def without_patients(pool: Iterable[LabelledFilm], others: Iterable[LabelledFilm]) -> Films:
    """Leave out the films whose patients have a film among the ``others``."""
    patients = {film.patient for film in others} - {""}
    return [film for film in pool if film.patient not in patients]


def _stated_fold(split: Split, number: int, count: int) -> Split:
    """Test on the films whose ``fold`` column has the ``number``-th of its values."""
    names = fold_names([*split.train, *split.source_test, *split.val])
    if len(names) != count:
        raise ConfigError(
            f"the labels' fold column has {len(names)} folds ({', '.join(names)}), and the "
            f"protocol's variant asks for {count}; ask for {len(names)}, or remove that column"
        )
    name, pool = names[number - 1], [*split.train, *split.source_test]
    test = [film for film in (*pool, *split.val) if film.fold == name]
    train, val = ([film for film in its if film.fold != name] for its in (pool, split.val))
    if split.val and not val:
        val, train = _partition(train, 1, min(_VALIDATION_SHARE, len(_by_patient(train))))
    return Split(train, test, split.target_test, val)


def _partition(pool: Films, number: int, count: int) -> tuple[Films, Films]:
    """Split the patients into parts, stratified by device."""
    patients = sorted(_by_patient(pool), key=lambda own: own[0].device)
    _require(
        patients,
        count,
        "the split to be divided",
        "patients" if len(patients) < len(pool) else "films",
    )
    held_out = patients[number - 1 :: count]
    del patients[number - 1 :: count]
    return [*chain(*held_out)], [*chain(*patients)]


def _first(pool: Films, count: int) -> Films:
    """Return the first ``count`` films, taking them patient by patient."""
    return [*chain(*_by_patient(pool))][:count]


def _by_patient(pool: Iterable[LabelledFilm]) -> list[Films]:
    """Shuffle films, and group them by patient. A film without one is a group of its own."""

    def digest(film: LabelledFilm) -> tuple[bytes, Path]:
        name = f"{film.device}/{film.path.stem}".encode(errors="replace")
        return hashlib.sha256(name).digest(), film.path

    groups = defaultdict(list)
    for index, film in enumerate(sorted(pool, key=digest)):
        groups[film.patient or index].append(film)
    return list(groups.values())


def _require(pool: Sized, count: int, what: str, members: str = "films") -> None:
    if len(pool) < count:
        raise ConfigError(
            f"{what} has {len(pool)} {members}, and the protocol's variant needs {count}; "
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
