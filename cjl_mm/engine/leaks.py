"""Refuse to report metrics on films, or on patients, that a model has trained on."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from cjl_mm.datasets import FilmDataset, ProtocolDataset
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import read_film
from cjl_mm.io.films.identity import FilmIdentity, KnownFilms, detail_hash, hash_of_fingerprint

TRAINED_FILMS = "trained_films"  # the key in a checkpoint's meta

_REMEDY = "or set allow_leaks=True"


def film_datasets(dataset: Any) -> Iterator[FilmDataset]:
    """Yield a dataset of films, or those within a wrapper such as ``ConcatDataset``."""
    if isinstance(dataset, FilmDataset):
        yield dataset
    elif hasattr(dataset, "dataset"):
        yield from film_datasets(dataset.dataset)
    else:
        for member in getattr(dataset, "datasets", ()):
            yield from film_datasets(member)


def trained_films(meta: Mapping[str, Any]) -> set[FilmIdentity]:
    """Return the films that a checkpoint's meta lists."""
    films = (FilmIdentity(*film) for film in meta.get(TRAINED_FILMS, ()))
    # Earlier checkpoints have a digest of every name, from which a short one could be guessed.
    return {film if film.official else film._replace(name="") for film in films}


def identities(dataset: Any, read_official: bool = False) -> dict[Path, FilmIdentity]:
    """Identify each film of a dataset. Official films are known by name, and so are not read."""
    found = {}
    for member in film_datasets(dataset):
        official = isinstance(member, ProtocolDataset) and not member.devices.own_films
        own_films = {film.path: film for film in member.own_films()}
        for path in (Path(sample["img_path"]) for sample in member.data_list):
            detail = ""
            if path in own_films:
                detail = hash_of_fingerprint(member.summary_of(own_films[path]).fingerprint)
            elif read_official or not official:
                detail = detail_hash(read_film(path).pixels)
            found[path] = FilmIdentity.of(path, official)._replace(detail=detail)
    return found


def require_no_leak(trained: Collection[FilmIdentity], dataset: Any, split: str) -> None:
    """Refuse a dataset that holds one of the ``trained`` films, under any name or encoding."""
    if not trained:
        return
    films = identities(dataset, any(film.detail and not film.official for film in trained))
    known = KnownFilms(trained)
    if leaked := [path for path, film in films.items() if film in known]:
        raise ConfigError(
            f"{leaked[0]}: the model trains on {len(leaked)} of the {len(films)} {split} films, "
            f"such as this one; keep the splits apart, as with one `protocol` for all, {_REMEDY}"
        )


def require_other_patients(training: Any, dataset: Any, split: str) -> None:
    """Refuse a dataset that holds a film of a patient who has another among the training films."""
    trained, scored = _films_by_patient(training), _films_by_patient(dataset)
    if shared := [patient for patient in scored if patient in trained]:
        raise ConfigError(
            f"{scored[shared[0]]}: {len(shared)} of the {len(scored)} {split} patients also have "
            f"training films, such as this film's patient {shared[0]!r}; keep each patient in one "
            f"split, {_REMEDY}"
        )


def _films_by_patient(dataset: Any) -> dict[str, str]:
    samples = (sample for member in film_datasets(dataset) for sample in member.data_list)
    return {sample["patient"]: sample["img_path"] for sample in samples if sample.get("patient")}
