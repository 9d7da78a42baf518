"""Find the labels in a folder, whichever layout it has, and the films that they belong to."""

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.imaging import Size
from cjl_mm.io.films.finder import find_films
from cjl_mm.io.films.reader import film_size
from cjl_mm.io.labels._corrected_folder import is_edited, is_measurement_table, without_superseded
from cjl_mm.io.labels.files import read_label_file, warn_of_left_out
from cjl_mm.io.labels.official import read_official
from cjl_mm.io.labels.record import GIVE_A_FORMAT, LabelledFilm, Report, refuse

_SUFFIXES = (".csv", ".json", ".tps", ".tsv", ".txt")
_SPLIT_FOLDERS = ("train", "val", "valid", "test")


def read_labels(
    source: Path, schema: Schema, report: Report = refuse, unreviewed: bool = False
) -> list[LabelledFilm]:
    """Read a label file, the public data sets, or else all label files in and under a folder.

    Once some of a folder's results are reviewed, the others are no labels, unless ``unreviewed``.
    """
    if not source.exists():
        raise LabelError(f"{source}: no such file or folder; check the path")
    if source.is_file():
        films = read_label_file(source, schema, report)
    elif not (films := read_official(source, report) or _read_folder(source, schema, report)):
        report(f"{source}: holds no labels; {GIVE_A_FORMAT}")
    warn_of_left_out(source, films)
    return films if unreviewed else _without_unreviewed(source, films)


def _without_unreviewed(source: Path, films: list[LabelledFilm]) -> list[LabelledFilm]:
    if not any(map(is_edited, films)):
        return films
    kept = [film for film in films if not _is_the_models_own(film)]
    if count := len(films) - len(kept):
        message = f"hint: {source}: left out {count} results that nobody has reviewed"
        logging.getLogger(__name__).warning(message)
    return kept


def _is_the_models_own(film: LabelledFilm) -> bool:
    if film.result is None or film.result.is_edited:
        return False
    return not any(film.moves(landmark) for landmark in film.result.landmarks)


def _read_folder(folder: Path, schema: Schema, report: Report) -> list[LabelledFilm]:
    films_by_file = {}
    for path in sorted(folder.rglob("*")):
        parts = [part.casefold() for part in path.relative_to(folder).parts]
        is_clutter = any(part.startswith((".", "readme", "licen", "classes.txt")) for part in parts)
        if path.suffix.lower() in _SUFFIXES and not is_clutter and not is_measurement_table(path):
            split = next(
                (Path(part).stem for part in parts if Path(part).stem in _SPLIT_FOLDERS), ""
            )
            found = read_label_file(path, schema, report)
            films_by_file[path] = [replace(film, split=film.split or split) for film in found]
    return without_superseded(films_by_file)


def attach_films(
    labelled: list[LabelledFilm], folder: Path, report: Report = refuse
) -> list[LabelledFilm]:
    """Point each record at its film in or under ``folder``: by path, else by the name's stem.

    A result tells where its film is, which may be elsewhere. Labels that were made on a film of
    another size are reported, and left out.
    """
    available = find_films(folder)
    known = {path.resolve() for path in available}
    by_stem, by_place = defaultdict(list), defaultdict(list)
    for path in available:
        by_stem[path.stem.casefold()].append(path)
        by_place[path.parent.resolve(), path.stem.casefold()].append(path)

    films = []
    for film in labelled:
        name = film.path.name.casefold()
        stem = name if by_stem[name] else film.path.stem.casefold()
        beside = by_place[film.path.parent.resolve(), stem]
        matches = [film.path] if film.path.resolve() in known else beside or by_stem[stem]
        if film.located_at and film.located_at.is_file():
            matches = [film.located_at]
        if len(matches) != 1:
            count = f"{len(matches)} films" if matches else "no film"
            report(
                f"{film.origin}: {folder} has {count} named {film.path.stem}; it needs exactly one"
            )
        elif fault := film.declared_size and film.size_fault(_size_if_readable(matches[0])):
            report(fault)
        else:
            films.append(replace(film, path=matches[0]))
    return films


def _size_if_readable(path: Path) -> Size | None:
    with suppress(FilmError):  # whoever reads the film names the cause
        return film_size(path)
    return None
