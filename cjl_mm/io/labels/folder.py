"""Find the labels in a folder, whichever layout it has, and the films that they belong to."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io.films.finder import find_films
from cjl_mm.io.labels._corrections import is_measurement_table, without_superseded
from cjl_mm.io.labels.files import read_label_file
from cjl_mm.io.labels.official import read_official
from cjl_mm.io.labels.record import LabelledFilm, Report, refuse

_SUFFIXES = (".csv", ".json", ".tsv", ".txt")
_SPLIT_FOLDERS = ("train", "val", "valid", "test")


def read_labels(source: Path, schema: Schema, report: Report = refuse) -> list[LabelledFilm]:
    """Read a label file, the public data sets, or else all label files in and under a folder."""
    if not source.exists():
        raise LabelError(f"{source}: no such file or folder; check the path")
    if source.is_file():
        return read_label_file(source, schema, report)
    films = read_official(source, report) or _read_folder(source, schema, report)
    if not films:
        report(f"{source}: holds no labels; docs/own-data.md shows the formats")
    return films


def _read_folder(folder: Path, schema: Schema, report: Report) -> list[LabelledFilm]:
    films_by_file = {}
    for path in sorted(folder.rglob("*")):
        parts = [part.casefold() for part in path.relative_to(folder).parts]
        is_clutter = any(part.startswith((".", "readme", "licen")) for part in parts)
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
    """Point each record at its film in or under ``folder``: by path, else by the name's stem."""
    available = find_films(folder)
    known = {path.resolve() for path in available}
    by_stem = defaultdict(list)
    for path in available:
        by_stem[path.stem.casefold()].append(path)

    films = []
    for film in labelled:
        named = by_stem[film.path.name.casefold()] or by_stem[film.path.stem.casefold()]
        beside = [path for path in named if path.parent.resolve() == film.path.parent.resolve()]
        matches = [film.path] if film.path.resolve() in known else beside or named
        if len(matches) == 1:
            films.append(replace(film, path=matches[0]))
        else:
            origin = next(iter(film.origins.values()), film.path)
            count = f"{len(matches)} films" if matches else "no film"
            report(f"{origin}: {folder} has {count} named {film.path.stem}; it needs exactly one")
    return films
