"""Find the faults of a labelled data set."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.imaging import Size, size_of, standardise
from cjl_mm.io.films.finder import find_films
from cjl_mm.io.films.reader import read_film
from cjl_mm.io.labels.entries import LabelledFilm
from cjl_mm.io.labels.folder import attach_films, read_labels
from cjl_mm.io.labels.official import labels_without_a_film
from cjl_mm.io.labels.placement import placement_fault

_SAME_FILM = 0.9  # correlation of fine detail


def check_folder(folder: Path, schema: Schema) -> tuple[int, list[str]]:
    """Return the number of labelled films in a folder, and one line for each fault."""
    if folder.is_file():
        raise LabelError(f"{folder}: is a file; give the folder that holds the films and labels")
    faults: list[str] = []
    films = attach_films(read_labels(folder, schema, faults.append), folder, faults.append)
    labelled = {film.path.resolve() for film in films if film.landmarks}
    faults += [
        f"{path}: has no labels" for path in find_films(folder) if path.resolve() not in labelled
    ]
    faults += [f"{path}: has no film" for path in labels_without_a_film(folder)]

    readable, fingerprints, lengths = [], [], defaultdict(list)
    for film in tqdm(films, unit="film", disable=None):
        try:
            decoded = read_film(film.path)
        except FilmError as error:
            faults.append(str(error))
            continue
        faults += _off_the_film(film, size_of(decoded.pixels))
        faults += filter(None, [placement_fault(film, decoded.pixels, schema)])
        readable.append(film)
        fingerprints.append(fingerprint(decoded.pixels))
        if spacing := film.spacing_mm or decoded.spacing_mm:
            lengths[film.device].append(
                (schema.ruler_length(film.points(schema), spacing), film.path)
            )
    faults += _repeats(readable, np.array(fingerprints))
    faults += _implausible_spacing(lengths, schema)
    return len(films), faults


def _off_the_film(film: LabelledFilm, size: Size) -> Iterator[str]:
    width, height = size
    for name, (x, y) in film.landmarks.items():
        if not (-0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5):
            yield f"{film.origins[name]}: {name} at ({x:g}, {y:g}) is off the {width}×{height} film"


def fingerprint(pixels: np.ndarray) -> np.ndarray:
    """Return fine detail at an even contrast, in which what a device's films share is faint."""
    small = cv2.resize(pixels, (96, 96), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.5)
    return standardise(np.tanh(detail / 2)).ravel()


def are_the_same(fingerprints: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each pair of two sets of films whether they are one film."""
    return fingerprints @ others.T / fingerprints.shape[1] > _SAME_FILM


def _repeats(films: list[LabelledFilm], fingerprints: np.ndarray) -> Iterator[str]:
    if not films:
        return
    for i, j in np.argwhere(np.triu(are_the_same(fingerprints, fingerprints), 1)):
        first, second = films[i], films[j]
        if first.split != second.split:
            yield f"{second.path} ({second.split}): the same film as {first.path} ({first.split})"
        elif first.path == second.path:
            yield f"{first.path}: is labelled twice"


def _implausible_spacing(
    lengths: dict[str, list[tuple[float, Path]]], schema: Schema
) -> Iterator[str]:
    if schema.ruler is None:
        return
    (low, high), ruler = schema.ruler.plausible_mm, "–".join(schema.ruler.landmarks)
    for device, measured in lengths.items():
        if odd := [(length, path) for length, path in measured if length < low or length > high]:
            yield (
                f"{odd[0][1]}: the spacing makes {ruler} {odd[0][0]:.0f} mm; it is outside "
                f"{low:g}–{high:g} mm on {len(odd)} of {len(measured)} films of the device {device}"
            )
