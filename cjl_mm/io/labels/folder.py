"""Find the labels in a folder, whichever layout it has, and the films that they belong to."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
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
    find_films,
    real_place,
)
from cjl_mm.io.films.index import FilmIndex
from cjl_mm.io.films.reader import film_size
from cjl_mm.io.kept_schema import KEPT_SCHEMA_FILE
from cjl_mm.io.labels.entries import (
    GIVE_A_FORMAT,
    LabelledFilm,
    Point,
    Report,
    labels_of_record,
    refuse,
)
from cjl_mm.io.labels.files import names_in_file, read_label_file, warn_of_left_out
from cjl_mm.io.labels.formats import LABEL_SUFFIXES
from cjl_mm.io.labels.official import read_official
from cjl_mm.io.own_files import holds_metrics, is_our_table, label_folders
from cjl_mm.io.records.labelme import film_of_labelme
from cjl_mm.io.records.reading import film_of, last_seen, missing_film_message, read_records
from cjl_mm.io.records.record import Result
from cjl_mm.io.text import read_text

_SPLIT_FOLDERS = ("train", "val", "valid", "test")
_AS_IN_COCO = re.compile(r"^(?:.*_)?(train|val|test)20\d\d$")
_log = logging.getLogger(__name__)


def read_labels(
    source: Path,
    schema: Schema,
    report: Report = refuse,
    unreviewed: bool = False,
    images: Path | None = None,
) -> list[LabelledFilm]:
    """Read a label file, the public data sets, or else all label files in and under a folder.

    In a results folder, a film that is marked as reviewed is a label with all of its points, but
    for learned ones that are still flagged. Of a film that is only corrected, the points that a
    person placed or accepted are. The other films are left out, unless nobody has worked on any.

    Args:
        unreviewed: Return every result with all of its points, whether it was checked or not.
        images: The films' folder, for formats that need their sizes.
    """
    if not source.exists():
        raise LabelError(f"{source}: no such file or folder; check the path")
    if source.is_file():
        films = read_label_file(source, schema, report, images)
    elif not (
        films := read_official(source, report) or _read_folder(source, schema, report, images)
    ):
        report(f"{source}: holds no labels{_other_suffixes(source)}; {GIVE_A_FORMAT}")
    warn_of_left_out(source, films, schema)
    return films if unreviewed else with_checked_points(source, without_unreviewed(source, films))


def _other_suffixes(folder: Path) -> str:
    """Name the kinds of file that were not read, as the labels may be among them."""
    found = {path.suffix.lower() for _, files in label_folders(folder) for path in files}
    skipped = sorted(found - {"", *LABEL_SUFFIXES, *FILM_SUFFIXES})
    return f", and its {', '.join(skipped)} files are not read" if skipped else ""


def beside(labels: Path) -> Path:
    """Return the folder in which the films of a label file or folder lie by default."""
    return labels.parent if labels.is_file() else labels


def landmark_names(source: Path, images: Path | None = None) -> list[str]:
    """Return the names of all points in a label file or folder, for which no schema exists yet."""
    if source.is_file():
        return names_in_file(source, images)
    names: dict[str, None] = {}
    results: set[Path] = set()
    for folder, files in label_folders(source):
        if not results.isdisjoint(folder.parents):
            continue
        if (folder / CACHE_FOLDER).is_dir():
            results.add(folder)
        for path in _label_files(files, folder in results):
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


def with_checked_points(source: Path, films: list[LabelledFilm]) -> list[LabelledFilm]:
    """Take from each film that a person has worked on the points that nobody has checked."""
    checked = [replace(film, landmarks=_checked_points(film)) for film in films]
    reduced = [it.result for it, own in zip(films, checked, strict=True) if it.result and it != own]
    if count := sum(it.reviewed for it in reduced):
        _log.warning(
            f"hint: {source}: {count} reviewed films have learned points that are still flagged, "
            "and so are no labels; accept or move them in `cjl review`"
        )
    if count := sum(not it.reviewed for it in reduced):
        _log.warning(
            f"hint: {source}: {count} films are corrected but not marked as reviewed, so only "
            "their placed or accepted points are labels; mark them in `cjl review` to use all"
        )
    return checked


def _checked_points(film: LabelledFilm) -> dict[str, Point]:
    if not (record := film.result) or not record.is_edited:
        return film.landmarks
    # The labels have the schema's spelling of each name, and so are matched by their places.
    checked = {
        (it.x, it.y)
        for it in record.landmarks
        if it.is_given or it.accepted or (record.reviewed and not it.is_a_guess)
    }
    return {name: point for name, point in film.landmarks.items() if point in checked}


def _read_folder(
    source: Path, schema: Schema, report: Report, images: Path | None
) -> list[LabelledFilm]:
    records, record_files = read_records(source, schema, report)
    labelled = read_label_files(source, record_files, schema, report, images)
    films = [
        labels_of_record(file, record).to_film(file, schema, report)
        for file, record in records_that_count(records, labelled).items()
    ]
    return [replace(it, split=it.split or _split_of(it, source)) for it in (*films, *labelled)]


def read_label_files(
    source: Path, record_files: Set[Path], schema: Schema, report: Report, images: Path | None
) -> list[LabelledFilm]:
    """Read the labels in and under a folder, without its records and what was made from them.

    Among results, a file that cannot be read is only warned of, as it need not be meant as labels.
    """

    def warn(fault: str) -> None:
        _log.warning(f"warning: passed over {fault}")

    films, results = [], {file.parent for file in record_files}
    for folder, files in label_folders(source, lambda error: report(unreadable(error))):
        is_among_results = not results.isdisjoint((folder, *folder.parents))
        others = (path for path in files if path not in record_files)
        for path in _label_files(others, is_among_results):
            films += read_label_file(path, schema, warn if is_among_results else report, images)
    return films


def records_that_count(
    records: Mapping[Path, Result], labelled: Sequence[LabelledFilm]
) -> dict[Path, Result]:
    """Leave out the copies that ``cjl report`` made, and a model's points beside a person's."""
    originals = {file: record for file, record in records.items() if not record.is_copy}
    if not (originals and labelled):
        return originals or ({} if labelled else dict(records))
    places = {real_place(film.path).with_suffix("") for film in labelled}
    return {
        file: record
        for file, record in originals.items()
        if record.is_edited
        or not ((place := last_seen(file, record)) and place.with_suffix("") in places)
    }


def unreadable(error: OSError) -> str:
    """Return the error message for a folder that cannot be listed."""
    return f"{error.filename}: {error.strerror}; check the folder's permissions"


def _label_files(files: Iterable[Path], is_among_results: bool) -> Iterator[Path]:
    for path in files:
        is_a_candidate = path.suffix.lower() in LABEL_SUFFIXES and path.name != KEPT_SCHEMA_FILE
        if is_a_candidate and not (
            (is_among_results and _is_derived(path)) or _only_lists_films(path)
        ):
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


def _split_of(film: LabelledFilm, source: Path) -> str:
    names = (film.label_file or source).relative_to(source).parts
    stems = (_AS_IN_COCO.sub(r"\1", Path(name).stem.casefold()) for name in names)
    return next((stem for stem in stems if stem in _SPLIT_FOLDERS), "")


def attach_films(
    labelled: list[LabelledFilm],
    folder: Path,
    report: Report = refuse,
    report_gone: Report | None = None,
) -> list[LabelledFilm]:
    """Find each labelled film in or under ``folder``: by its path, or else by its name's stem.

    A result finds its film by content instead, there or near where it was last seen. If the film
    is gone, ``report_gone`` is called. Without that, the film's copy for LabelMe is used.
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
                (report_gone or report)(missing_film_message(film.label_file, film.result))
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
