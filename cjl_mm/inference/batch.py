"""Run a detector over files and folders."""

import json
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from cjl_mm import __version__
from cjl_mm.exceptions import FilmError
from cjl_mm.inference.detector import Detector
from cjl_mm.io import (
    FILM_SUFFIXES,
    NO_SPACING,
    UNREAD_SUFFIXES,
    SpacingTable,
    find_films,
    read_film,
    sha256_of,
)
from cjl_mm.reporting import ResultsFolder


def predict_files(
    detector: Detector,
    paths: Sequence[Path],
    out: Path,
    formats: Collection[str],
    spacing: float | SpacingTable | None = None,
    force: bool = False,
) -> tuple[int, int]:
    """Write the results of films and folders. Return how many were done and how many refused.

    A refusal is printed as one line, and does not stop the batch. A film whose results in ``out``
    are current counts as done, and is not run again.
    """
    films, refused = _gather(paths, out)
    model = [sha256_of(path) for path in sorted(detector.folder.glob("*.json"))]
    done = skipped = without_spacing = 0
    with ResultsFolder(out, detector.schema, formats) as results:
        given = {path.resolve() for path in films}
        names = _distinct_names([*films, *(path for path in results.films if path not in given)])
        for path in tqdm(films, unit="film", disable=None if len(films) > 1 else True):
            try:
                own_spacing = spacing.of(path) if isinstance(spacing, SpacingTable) else spacing
                settings = json.dumps([__version__, model, names[path], own_spacing, force])
                if results.is_current(path, settings):
                    skipped += 1
                    continue
                film = read_film(path)
                result = detector.detect(film, path, own_spacing, force)
            except FilmError as error:
                refused += 1
                _say(f"error: {error}")
                continue
            result = replace(result, image=names[path], path=results.path_of(path))
            results.add(film.pixels, result, settings)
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


def _gather(paths: Sequence[Path], out: Path) -> tuple[list[Path], int]:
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


def _distinct_names(paths: list[Path]) -> dict[Path, str]:
    """Name each film by its file, with as many of its folders as tell it from its namesakes."""
    namesakes: dict[str, list[Path]] = {}
    for path in paths:
        namesakes.setdefault(path.name, []).append(path)
    names: dict[Path, str] = {}
    for group in namesakes.values():
        parts = [path.absolute().parts for path in group]
        depth = 1
        while len({own_parts[-depth:] for own_parts in parts}) < len(group):
            depth += 1
        names |= {
            path: "/".join(own_parts[-depth:]) for path, own_parts in zip(group, parts, strict=True)
        }
    return {path: names[path] for path in paths}


def _say(line: str) -> None:
    tqdm.write(line, file=sys.stderr)
