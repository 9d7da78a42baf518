"""Match films with their records, even after films were renamed, replaced or saved again."""

import logging
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cjl_mm.cores import usable_cores
from cjl_mm.io.films.finder import real_places
from cjl_mm.io.films.index import FilmIndex
from cjl_mm.io.records.stems import name_in_stem, stems_for
from cjl_mm.results.folder import FilmEntry, ResultsFolder
from cjl_mm.results.layout import distinct_names
from cjl_mm.results.superseded import INCOMPLETE, move

_log = logging.getLogger(__name__)


def match_films(folder: ResultsFolder, films: Mapping[Path, int]) -> dict[Path, str | None]:
    """Find the film of every record and the record of each of ``films``, and bring all up to date.

    Args:
        films: How many parts of its path each film's name has at least.

    Returns:
        The digest that the folder has each film under, or None if it cannot be read. Copies of a
        film are left out.
    """
    with folder.lock:
        folder.index = FilmIndex(folder.memo.films | folder.index.known)
        places = dict(zip(films, real_places(films), strict=True))
        given = _without_copies(folder, places, _digests(folder, list(places.values())))
        found = {digest: places[film] for film, digest in given.items() if digest}
        for digest, entry in list(folder.entries.items()):
            _follow(folder, digest, entry, found.get(digest))
        depths = {places[film]: films[film] for film in given}
        _name(folder, depths)
        for digest, place in found.items():
            if digest not in folder.entries:
                _bring_back(folder, digest, place)
        for digest in folder.entries:
            folder.refresh(digest)
        return given


def _digests(folder: ResultsFolder, places: list[Path]) -> dict[Path, str | None]:
    """Return each file's digest, or that of the known film whose pixels it holds."""
    index, entries = folder.index, folder.entries
    keys = {it.record.image_sha256: digest for digest, it in entries.items()}
    digests = {place: index.digest(place) for place in places}
    unknown = [place for place, digest in digests.items() if digest and digest not in keys]
    if unknown and (entries or folder.waiting.records):  # else a batch decodes them only once
        owners = {it.record.film.pixels_sha256: digest for digest, it in entries.items()}
        with ThreadPoolExecutor(usable_cores()) as pool:
            for place, pixels in zip(unknown, pool.map(index.pixels, unknown), strict=True):
                if pixels and (digest := digests[place]):
                    keys[digest] = owners.setdefault(pixels, digest)
    return {
        place: keys.get(digest, digest) if digest else None for place, digest in digests.items()
    }


def _without_copies(
    folder: ResultsFolder, places: Mapping[Path, Path], digests: Mapping[Path, str | None]
) -> dict[Path, str | None]:
    known = {entry.film for entry in folder.entries.values()}
    by_preference = sorted(places, key=lambda film: places[film] not in known)
    first = {digests[places[film]]: film for film in reversed(by_preference)}
    unique = {}
    for film, place in places.items():
        if (digest := digests[place]) is None or first[digest] == film:
            unique[film] = digest
        else:
            warn_of_a_copy(folder, film, first[digest])
    return unique


def warn_of_a_copy(folder: ResultsFolder, film: Path, first: Path | None) -> None:
    """Say that a film has no record of its own."""
    folder.warn_once(f"warning: {film}: is the same film as {first}, and shares its result")


def _follow(folder: ResultsFolder, digest: str, entry: FilmEntry, given: Path | None) -> None:
    index, facts, entry.sha256 = folder.index, entry.record.film, None
    found = given or (
        entry.film and index.locate(facts.image_sha256 or digest, entry.film, facts.pixels_sha256)
    )
    if found:
        entry.film, entry.sha256 = found, index.digest(found)
        if given and entry.record.is_copy:
            entry.record = replace(entry.record, is_copy=False)
    elif entry.film and index.digest(entry.film):
        folder.refresh(digest)
        room = folder.waiting.take_in(folder.leave(digest).files, entry.record)
        _log.warning(f"warning: {entry.image}: has changed; its earlier files are in {room}")
    elif entry.film:
        folder.warn_once(f"warning: {entry.files.record}: its film {entry.film} is gone")


def _name(folder: ResultsFolder, depths: dict[Path, int]) -> None:
    """Name every film, and give the files of each a stem that is made from its name."""
    present = {digest: (it, it.film) for digest, it in folder.entries.items() if it.film}
    for entry, film in present.values():
        if film.as_posix().endswith(f"/{entry.image}"):  # a name that still holds never shrinks
            depths[film] = max(depths.get(film, 1), (entry.image or "").count("/") + 1)
    names = distinct_names(
        dict.fromkeys([*(film for _, film in present.values()), *depths]), depths
    )
    folder.names = {
        it: (name, "/".join(it.parts[-depths.get(it, 1) :])) for it, name in names.items()
    }
    namesakes = Counter(film.stem.casefold() for film in names)
    misnamed = []
    for digest, (entry, film) in present.items():
        if entry.is_there:
            entry.image, short = folder.names[film]
            if not (name := name_in_stem(entry.files.stem, entry.image)):
                misnamed.append((digest, short))
            elif namesakes[film.stem.casefold()] == 1 and entry.files.stem != next(stems_for(name)):
                misnamed.append((digest, name))  # it needs its number no more
    # Where films have swapped names, the second round finds the first choice free.
    for digest, name in misnamed * 2:
        entry = folder.leave(digest)
        if (files := folder.free_files(name, digest, entry.files)) != entry.files:
            move(folder.path, entry.files, files)
            entry.files, entry.state = files, ""
        folder.enter(digest, entry)


def _bring_back(folder: ResultsFolder, digest: str, film: Path) -> None:
    waiting = folder.waiting
    files = waiting.of(digest, folder.index.pixels(film)) if waiting.records else None
    if files and waiting.records[files].model != INCOMPLETE:
        image, short = folder.names[film]
        record = waiting.give_back(files, target := folder.free_files(short, digest))
        folder.enter(digest, FilmEntry(target, record, image, film, folder.index.digest(film)))
        _log.warning(f"hint: {film}: was here before, and has its earlier record again")
