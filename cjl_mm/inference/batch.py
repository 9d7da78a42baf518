"""Run a detector over files and folders."""

import hashlib
import json
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from cjl_mm import __version__
from cjl_mm.exceptions import FilmError
from cjl_mm.findings import Spacing, spacing_of
from cjl_mm.inference.detector import Detector
from cjl_mm.io import (
    FILM_SUFFIXES,
    NO_SPACING,
    UNREAD_SUFFIXES,
    Film,
    find_films,
    read_film,
    sha256_of,
)
from cjl_mm.reporting import ResultsFolder, distinct_names


class _Job(NamedTuple):
    """A film that is to be run. ``settings`` stands for all else that decides its result."""

    film: Film
    spacing: float | str | None
    settings: str


def predict_files(
    detector: Detector,
    paths: Sequence[Path],
    out: Path,
    formats: Collection[str],
    spacing: Spacing = None,
    force: bool = False,
) -> tuple[int, int]:
    """Write the results of films and folders. Return how many were done and how many refused.

    A refusal is printed as one line, and does not stop the batch. A film whose results in ``out``
    are current counts as done, and is not run again.
    """
    films, empty = gather_films(paths, out)
    with ResultsFolder(out, detector.schema, formats) as results:
        done, refused = predict_into(results, detector, films, spacing, force)
    return done, refused + empty


def predict_into(
    results: ResultsFolder,
    detector: Detector,
    films: Sequence[Path],
    spacing: Spacing = None,
    force: bool = False,
) -> tuple[int, int]:
    """Do as ``predict_files`` does, for a list of films and a folder that is already open."""
    model = [sha256_of(path) for path in sorted(detector.folder.glob("*.json"))]
    model.append(hashlib.sha256(repr(detector.schema).encode()).hexdigest())
    given = {path.resolve() for path in films}
    names = distinct_names([*films, *(path for path in results.films if path not in given)])

    def prepare(path: Path) -> _Job | None:
        own_spacing = spacing_of(path, spacing)
        settings = json.dumps([__version__, model, names[path], own_spacing, force])
        if results.is_current(path, settings):
            return None
        return _Job(read_film(path), own_spacing, settings)

    done = skipped = refused = without_spacing = 0
    jobs = zip(films, _one_ahead(prepare, films), strict=True)
    for path, prepared in tqdm(jobs, total=len(films), unit="film", disable=len(films) < 2 or None):
        try:
            if (job := prepared.result()) is None:
                skipped += 1
                continue
            result = detector.detect(job.film, path, job.spacing, force)
        except FilmError as error:
            refused += 1
            _say(f"error: {error}")
            continue
        result = replace(result, image=names[path], path=results.path_of(path))
        results.add(job.film.pixels, result, job.settings)
        done += 1
        without_spacing += NO_SPACING in result.warnings
        for warning in result.warnings:
            if warning != NO_SPACING:
                _say(f"warning: {path}: {warning}")
    if skipped:
        _say(f"hint: the results of {skipped} films were current, and are kept")
    if without_spacing:
        _say(f"hint: on {without_spacing} of {done} films {NO_SPACING}")
    return done + skipped, refused


def _one_ahead(
    prepare: Callable[[Path], _Job | None], films: Sequence[Path]
) -> Iterator[Future[_Job | None]]:
    """Decode the next film in a thread while this one runs."""
    with ThreadPoolExecutor(1) as reader:
        waiting: deque[Future[_Job | None]] = deque()
        for path in films:
            waiting.append(reader.submit(prepare, path))
            if len(waiting) > 1:
                yield waiting.popleft()
        yield from waiting


def gather_films(paths: Sequence[Path], out: Path) -> tuple[list[Path], int]:
    """Return each film once, and the number of folders that hold none."""
    films: dict[Path, Path] = {}
    empty = 0
    for path in paths:
        found = [path]
        if path.is_dir():
            # The copies that an earlier call made for LabelMe are not new films.
            copies = (out / "labelme").resolve()
            found = find_films(path, (*FILM_SUFFIXES, *UNREAD_SUFFIXES))
            found = [file for file in found if file.resolve().parent != copies]
        for file in found:
            if (first := films.setdefault(file.resolve(), file)) != file:
                _say(f"warning: {file}: is the same file as {first}, and gets no second result")
        if not found:
            empty += 1
            _say(f"error: {path}: holds no films; give a folder of images")
    return list(films.values()), empty


def _say(line: str) -> None:
    tqdm.write(line, file=sys.stderr)
