"""Assign films to the splits that their labels lack."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cjl_mm.io import LabelledFilm, sha256_of
from cjl_mm.io.labels.entries import fold_names

_HELD_OUT = 0.15  # of the patients, for validation and for testing each


def with_splits(
    films: Sequence[LabelledFilm], copies: Iterable[tuple[Path, Path]]
) -> tuple[list[LabelledFilm], list[LabelledFilm]]:
    """Return all films with their splits, and those of them that were assigned.

    A patient's films stay together, and so do ``copies``. Films are ordered by their content, so
    a second call gives the same splits. Labels with folds and no test split test on the last fold.
    """
    lacking = [role for role in ("val", "test") if all(it.split != role for it in films)]
    if not lacking:
        return list(films), []
    training = [film for film in films if film.split == "train"]
    groups, roles = _groups(training, copies), {}
    share = max(round(_HELD_OUT * len(groups)), 1)
    if "test" in lacking and len(folds := fold_names(training)) > 1:
        lacking.remove("test")
        last = [group for group in groups if any(film.fold == folds[-1] for film in group)]
        roles = {film.path: "test" for group in last for film in group}
        groups = [group for group in groups if group[0].path not in roles]
    for index, role in enumerate(lacking):
        roles |= {it.path: role for group in groups[index * share :][:share] for it in group}
    assigned = {film.path: replace(film, split=roles.get(film.path, "train")) for film in training}
    return [assigned.get(film.path, film) for film in films], list(assigned.values())


def _groups(
    films: Sequence[LabelledFilm], copies: Iterable[tuple[Path, Path]]
) -> list[list[LabelledFilm]]:
    """Return the groups of films that must share a split, in the order of their digests."""
    group_of = {film.path: {film.path} for film in films}
    first_of = {film.patient: film.path for film in films if film.patient}
    links = [*copies, *((film.path, first_of[film.patient]) for film in films if film.patient)]
    for one, other in links:
        if one in group_of and other in group_of:
            joined = group_of[one] | group_of[other]
            group_of |= dict.fromkeys(joined, joined)
    groups = defaultdict(list)
    for film in sorted(films, key=lambda film: sha256_of(film.path)):
        groups[min(group_of[film.path])].append(film)
    return list(groups.values())
