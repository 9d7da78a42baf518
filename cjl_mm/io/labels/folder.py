"""Find the labels in a folder, whichever layout it has, and the films that they belong to."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.imaging import Size
from cjl_mm.io.films.finder import (
    CACHE_FOLDER,
    FILM_SUFFIXES,
    LABELME_FOLDER,
    SUPERSEDED_FOLDER,
    find_films,
    real_place,
    walk,
)
from cjl_mm.io.films.index import FilmIndex
from cjl_mm.io.films.reader import film_size
from cjl_mm.io.kept_schema import KEPT_SCHEMA_FILE
from cjl_mm.io.labels.entries import (
    GIVE_A_FORMAT,
    LabelledFilm,
    Report,
    labels_of_record,
    refuse,
)
from cjl_mm.io.labels.files import LABEL_SUFFIXES, names_in_file, read_label_file, warn_of_left_out
from cjl_mm.io.labels.labelme import film_of_labelme
from cjl_mm.io.labels.official import read_official
from cjl_mm.io.own_files import holds_metrics, is_our_table
from cjl_mm.io.records.reading import film_of, read_records, why_gone
from cjl_mm.io.text import read_text

_SPLIT_FOLDERS = ("train", "val", "valid", "test")
_AS_IN_COCO = re.compile(r"^(?:.*_)?(train|val|test)20\d\d$")
_CLUTTER = re.compile(
    r"(readme|licen[cs]es?)([\W_].*)?|(classes|labels)\.txt|notes\.json|~\$.*", re.I
)
_log = logging.getLogger(__name__)


def read_labels(
    source: Path,
    schema: Schema,
    report: Report = refuse,
    unreviewed: bool = False,
    images: Path | None = None,
) -> list[LabelledFilm]:
    """Read a label file, the public data sets, or else all label files in and under a folder.

    Once a person has labelled some films, results that nobody has reviewed are no labels, unless
    ``unreviewed`` is set. ``images`` is the films' folder, for formats that need their sizes.
    """
    if not source.exists():
        raise LabelError(f"{source}: no such file or folder; check the path")
    if source.is_file():
        films = read_label_file(source, schema, report, images)
    elif not (
        films := read_official(source, report) or _read_folder(source, schema, report, images)
    ):
        report(f"{source}: holds no labels; {GIVE_A_FORMAT}")
    warn_of_left_out(source, films, schema)
    return films if unreviewed else without_unreviewed(source, films)


def beside(labels: Path) -> Path:
    """Return the folder in which the films of a label file or folder lie by default."""
    return labels.parent if labels.is_file() else labels


def landmark_names(source: Path, images: Path | None = None) -> list[str]:
    """Return the names of all points in a label file or folder, for which no schema exists yet."""
    if source.is_file():
        return names_in_file(source, images)
    names: dict[str, None] = {}
    for folder, subfolders, files in walk(source):
        has_results = (folder / CACHE_FOLDER).is_dir()
        subfolders[:] = [] if has_results else subfolders
        for path in _label_files(files, set(), has_results):
            with suppress(LabelError):  # reading the labels names such faults
                names |= dict.fromkeys(names_in_file(path, images))
    return list(names)


def without_unreviewed(source: Path, films: list[LabelledFilm]) -> list[LabelledFilm]:
    """Keep the films that a person has labelled or reviewed, or all if there are none.

    A rejected film is never kept.
    """
    fit = [film for film in films if not (film.result and film.result.rejected)]
    kept = [film for film in fit if film.result is None or film.result.is_edited] or fit
    if count := len(films) - len(fit):
        _log.warning(f"hint: {source}: left out {count} films that were rejected in review")
    if count := len(fit) - len(kept):
        _log.warning(f"hint: {source}: left out {count} results that nobody has reviewed")
    return kept


def _read_folder(
    source: Path, schema: Schema, report: Report, images: Path | None
) -> list[LabelledFilm]:
    films: list[LabelledFilm] = []
    digests_by_folder: dict[Path, set[str | None]] = {}  # of the folders that hold records

    def warn(fault: str) -> None:
        _log.warning(f"warning: passed over {fault}")

    for folder, subfolders, files in walk(source, lambda error: report(unreadable(error))):
        records, record_files = _records(folder, schema, report)
        enclosing = [digests_by_folder[it] for it in folder.parents if it in digests_by_folder]
        if record_files:
            digests_by_folder[folder] = {film.image_sha256 for film in records}
        # A folder of reports inside the results repeats them.
        found = [film for film in records if not any(film.image_sha256 in it for it in enclosing)]
        is_among_results = bool(record_files or enclosing)
        for path in _label_files(files, record_files, is_among_results):
            found += read_label_file(path, schema, warn if is_among_results else report, images)
        films += [replace(it, split=it.split or _split_of(it, folder, source)) for it in found]
        has_results = record_files or (folder / CACHE_FOLDER).is_dir()
        subfolders[:] = [
            name
            for name in subfolders
            if not (_CLUTTER.fullmatch(name) or (has_results and name == SUPERSEDED_FOLDER))
        ]
    return _each_film_once(films)


def unreadable(error: OSError) -> str:
    """Word the fault of a folder that cannot be listed."""
    return f"{error.filename}: {error.strerror}; check the folder's permissions"


def _records(folder: Path, schema: Schema, report: Report) -> tuple[list[LabelledFilm], set[Path]]:
    """Return one record for each film, and the files of all records."""
    records, files = read_records(folder, schema, report)
    return [
        labels_of_record(file, it).to_film(file, schema, report) for file, it in records.items()
    ], files


def _label_files(files: list[Path], records: set[Path], is_among_results: bool) -> Iterator[Path]:
    for path in (it for it in files if it.name != KEPT_SCHEMA_FILE):
        if (
            path.suffix.lower() not in LABEL_SUFFIXES
            or path in records
            or _CLUTTER.fullmatch(path.name)
        ):
            continue
        if not ((is_among_results and _is_derived(path)) or _only_lists_films(path)):
            yield path


def _only_lists_films(path: Path) -> bool:
    """Tell a list of a split's films, such as YOLO's ``train.txt``, from labels."""
    if path.suffix.lower() == ".txt":
        with suppress(LabelError):
            lines = list(filter(None, map(str.strip, read_text(path).splitlines())))
            return bool(lines) and all(Path(it).suffix.lower() in FILM_SUFFIXES for it in lines)
    return False


def _is_derived(path: Path) -> bool:
    if path.parent.name == LABELME_FOLDER:
        return (path.parent.parent / path.name).exists() or film_of_labelme(path) is not None
    return holds_metrics(path) if path.suffix.lower() == ".json" else is_our_table(path)


def _split_of(film: LabelledFilm, folder: Path, source: Path) -> str:
    names = [*folder.relative_to(source).parts, (film.label_file or folder).name]
    stems = (_AS_IN_COCO.sub(r"\1", Path(name).stem.casefold()) for name in names)
    return next((stem for stem in stems if stem in _SPLIT_FOLDERS), "")


def _each_film_once(films: list[LabelledFilm]) -> list[LabelledFilm]:
    """Leave out the copies that ``cjl report`` made, and a model's points beside a person's."""
    films = [film for film in films if not (film.result and film.result.is_copy)] or films
    if all(film.result is None for film in films):
        return films
    labelled = {real_place(film.path).with_suffix("") for film in films if film.result is None}
    return [
        film
        for film in films
        if not (film.result and film.located_at and film.located_at.with_suffix("") in labelled)
        or film.result.is_edited
    ]


def attach_films(
    labelled: list[LabelledFilm],
    folder: Path,
    report: Report = refuse,
    report_gone: Report | None = None,
) -> list[LabelledFilm]:
    """Point labels at their films in or under ``folder``: by path, else by the name's stem.

    A result finds its film by content instead, there or near where it was last seen. If the film
    is gone, ``report_gone`` hears of it. Without that, the result's copy for LabelMe may serve.
    Labels that were made on a film of another size are reported, and left out.
    """
    available, index = find_films(folder), FilmIndex()
    known = {path.resolve() for path in available}
    by_stem, by_place = defaultdict(list), defaultdict(list)
    for path in available:
        by_stem[path.stem.casefold()].append(path)
        by_place[path.parent.resolve(), path.stem.casefold()].append(path)

    films = []
    for film in labelled:
        if film.result and film.label_file and film.image_sha256:
            found = film_of(film.label_file, film.result, folder, index)
            if found := found or (None if report_gone else _copy_of(film)):
                films.append(replace(film, path=found))
            else:
                (report_gone or report)(why_gone(film.label_file, film.result))
            continue
        name = film.path.name.casefold()
        stem = name if by_stem[name] else film.path.stem.casefold()
        nearby = by_place[film.path.parent.resolve(), stem]
        matches = (
            [film.path]
            if film.path.resolve() in known
            else nearby or _in_same_folders(film, by_stem[stem])
        )
        if len(matches) != 1:
            count = f"{len(matches)} films" if matches else "no film"
            remedy = "name its folder in the labels" if matches else "it needs exactly one"
            report(f"{film.origin}: {folder} has {count} named {film.path.stem}; {remedy}")
        elif fault := film.declared_size and film.size_fault(_size_if_readable(matches[0])):
            report(fault)
        else:
            films.append(replace(film, path=matches[0]))
    return films


def _in_same_folders(film: LabelledFilm, namesakes: list[Path]) -> list[Path]:
    """Tell films of one name apart by the folders that their labels name, such as a patient's.

    COCO names the folder in the label file's name, as in ``person_keypoints_val2017.json``.
    """
    labelled, file = film.path, (film.label_file or film.path).stem
    for depth in range(2, len(labelled.parts) + 1):
        folders = labelled.parts[-depth:-1]
        if not (closer := [it for it in namesakes if it.parts[-depth:-1] == folders]):
            break
        namesakes = closer
    return [it for it in namesakes if f"_{file}".endswith(f"_{it.parent.name}")] or namesakes


def _copy_of(film: LabelledFilm) -> Path | None:
    record = film.label_file or film.path
    copy = record.parent / LABELME_FOLDER / f"{record.stem}.png"
    return copy if copy.is_file() else None


def _size_if_readable(path: Path) -> Size | None:
    with suppress(FilmError):  # whoever reads the film names the cause
        return film_size(path)
    return None
