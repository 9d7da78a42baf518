"""Every figure of a benchmark, with its interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cjl_mm.benchmark._entry import Entry
from cjl_mm.scoring import FIGURES, Interval, film_figures, mean_of, unpaired_difference

SCALES = ("normalised", "stated")
DROP = "target - source"
PAIRED, SEED_SD = "MRE - reference", "MRE SD over seeds"


class Key(NamedTuple):
    """Names one figure of a benchmark."""

    model: str
    scale: str
    group: str  # a domain, a device, or DROP
    figure: str


def compute_figures(entries: Sequence[Entry], reference: str) -> dict[Key, Interval]:
    """Compute every row's figures, and their paired differences from the ``reference`` row."""
    figures: dict[Key, Interval] = {}
    rival = next((entry for entry in entries if entry.name == reference), None)
    for entry in entries:
        for scale in SCALES:
            for group in (*entry.domains, *entry.devices):
                found = _of_group(entry, rival, scale, group)
                figures |= {Key(entry.name, scale, group, name): found[name] for name in found}
            if entry.domains == ["source", "target"]:
                source, target = (
                    list(_by_film(entry, scale, domain).values()) for domain in entry.domains
                )
                drops = zip(FIGURES, unpaired_difference(target, source), strict=True)
                figures |= {Key(entry.name, scale, DROP, name): drop for name, drop in drops}
    return figures


def _of_group(entry: Entry, rival: Entry | None, scale: str, group: str) -> dict[str, Interval]:
    own = _by_film(entry, scale, group)
    found = dict(zip(FIGURES, mean_of(list(own.values())), strict=True))
    if rival and rival is not entry:
        theirs = _by_film(rival, scale, group)
        if differences := [own[film] - theirs[film] for film in own if film in theirs]:
            found[PAIRED] = mean_of(differences)[0]
    if len(entry.films_by_seed) > 1:
        errors = [
            np.mean([figures[0] for figures in _by_film(entry, scale, group, seed).values()])
            for seed in entry.films_by_seed
        ]
        found[SEED_SD] = Interval(float(np.std(errors, ddof=1)))
    return found


def _by_film(
    entry: Entry, scale: str, group: str, seed: int | None = None
) -> dict[str, np.ndarray]:
    return film_figures(entry.films(group, seed), entry.schema, scale == "normalised")
