"""Run a detector over files and folders."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from cjl_mm.exceptions import FilmError
from cjl_mm.inference.detector import Detector
from cjl_mm.io import NO_SPACING, find_films, read_film
from cjl_mm.reporting import ResultsFolder


def predict_files(
    detector: Detector,
    paths: Sequence[Path],
    out: Path,
    formats: Collection[str],
    spacing: float | None = None,
    force: bool = False,
) -> tuple[int, int]:
    """Write the results of films and folders. Return how many were done and how many refused.

    A refusal is printed as one line, and does not stop the batch.
    """
    films: dict[Path, Path] = {}
    done = refused = without_spacing = 0
    for path in paths:
        found = find_films(path) if path.is_dir() else [path]
        if (
            "labelme" in formats
        ):  # the copies that an earlier run made for LabelMe are not new films
            found = [file for file in found if file.resolve().parent != (out / "labelme").resolve()]
        films |= {file.resolve(): file for file in found}
        if not found:
            refused += 1
            _say(f"error: {path}: holds no films; give a folder of images")

    names = _distinct_names(list(films.values()))
    with ResultsFolder(out, detector.schema, formats) as results:
        for path in tqdm(names, unit="film", disable=None if len(names) > 1 else True):
            try:
                film = read_film(path)
                result = replace(detector.detect(film, path, spacing, force), image=names[path])
            except FilmError as error:
                refused += 1
                _say(f"error: {error}")
                continue
            results.add(film.pixels, result)
            done += 1
            without_spacing += NO_SPACING in result.warnings
            for warning in result.warnings:
                if warning != NO_SPACING:
                    _say(f"warning: {path}: {warning}")
    if without_spacing:
        _say(f"hint: on {without_spacing} of {done} films {NO_SPACING}")
    return done, refused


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
