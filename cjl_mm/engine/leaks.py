"""Refuse to report metrics on films that a model has trained on."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cjl_mm.datasets import FilmDataset, ProtocolDataset
from cjl_mm.exceptions import ConfigError

TRAINED_FILMS = "trained_films"  # the key in a checkpoint's meta

_SAMPLE_BYTES = 1 << 16


class FilmIdentity(NamedTuple):
    """Digests of a film's file and of its name, so that a checkpoint holds no patient's name."""

    content: str
    name: str
    official: bool  # whether it is a film of a public data set, in an official split


def film_datasets(dataset: Any) -> Iterator[FilmDataset]:
    """Yield a dataset of films, or those within a wrapper such as ``ConcatDataset``."""
    if isinstance(dataset, FilmDataset):
        yield dataset
    elif hasattr(dataset, "dataset"):
        yield from film_datasets(dataset.dataset)
    else:
        for member in getattr(dataset, "datasets", ()):
            yield from film_datasets(member)


def identities(dataset: Any) -> dict[Path, FilmIdentity]:
    """Return the identity of each film of a dataset."""
    return {
        path: FilmIdentity(
            _digest(_sample_of(path)),
            _digest(path.stem.encode(errors="replace")),
            isinstance(member, ProtocolDataset) and not member.devices.own_films,
        )
        for member in film_datasets(dataset)
        for path in (Path(sample["img_path"]) for sample in member.data_list)
    }


def require_no_leak(trained: Iterable[FilmIdentity], dataset: Any, split: str) -> None:
    """Refuse a dataset that holds one of the ``trained`` films, under any name or path."""
    by_content: dict[str, list[FilmIdentity]] = {}
    for film in trained:
        by_content.setdefault(film.content, []).append(film)
    films = identities(dataset) if by_content else {}
    leaked = [
        path for path, film in films.items() if _among(film, by_content.get(film.content, ()))
    ]
    if leaked:
        raise ConfigError(
            f"{leaked[0]}: the model trains on {len(leaked)} of the {len(films)} {split} films, "
            "such as this one; keep the splits apart, as with one `protocol` for all, or set "
            "allow_leaks=True"
        )


def _among(film: FilmIdentity, copies: Collection[FilmIdentity]) -> bool:
    # The official splits repeat a few films under other names, and are kept as published.
    return any(film.name == copy.name or not (film.official and copy.official) for copy in copies)


def _sample_of(path: Path) -> bytes:
    """Return a file's size and its middle, which tell films apart without reading gigabytes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - _SAMPLE_BYTES, 0) // 2)
        return b"%d:%b" % (size, file.read(_SAMPLE_BYTES))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
