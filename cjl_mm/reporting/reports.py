"""What ``cjl report`` writes: every kind of output, from records or labels and with no model."""

import logging
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import CJLError, FilmError, LabelError
from cjl_mm.findings import (
    Spacing,
    analyse_labels,
    measured,
    split_schema,
    tracer_for,
    with_definitions,
)
from cjl_mm.io import LabelledFilm, attach_films, read_film, read_labels
from cjl_mm.io.films.finder import real_place
from cjl_mm.reporting.outputs import Outputs
from cjl_mm.reporting.particulars import Particulars
from cjl_mm.results import ResultsFolder, distinct_names
from cjl_mm.results.layout import stems_for, suits

_log = logging.getLogger(__name__)


def report_labels(
    labels: Path,
    out: Path,
    schema: Schema,
    formats: Collection[str],
    images: Path | None = None,
    spacing: Spacing = None,
    pixel_aspect: float | None = None,
    particulars: Particulars | None = None,
) -> tuple[int, int]:
    """Write the results of labels in any format. Return how many films were done and refused.

    ``images`` is the films' folder, by default that of the labels. Nothing in ``out`` is read
    back, unless it is the folder of the records themselves.
    """
    faults: list[str] = []

    def refuse(fault: str) -> None:
        faults.append(fault)
        tqdm.write(f"error: {fault}", file=sys.stderr)

    labelled = read_labels(labels, schema, refuse, unreviewed=True)
    images = images or (labels.parent if labels.is_file() else labels)
    films = attach_films(labelled, images, refuse, report_gone=refuse)
    (particulars := particulars or Particulars()).match(list({film.path: None for film in films}))
    plain, definitions = split_schema(schema)
    done: dict[str, Path] = {}
    with ResultsFolder(out, plain, tracer_for(None, schema)) as folder:
        if in_place := _is_the_folder_of(labelled, folder):
            folder.match([film.path for film in films])
        with Outputs(folder, formats, None if in_place else done) as outputs:
            for film, (image, stem) in zip(tqdm(films, disable=None), _names(films), strict=True):
                try:
                    decoded = read_film(film.path)
                    if in_place:
                        film = replace(film, result=folder.read(film.image_sha256 or ""))
                    result = analyse_labels(
                        film, decoded, plain, folder.tracer, spacing, pixel_aspect
                    )
                    result = particulars.applied(result, film.path)
                    if first := done.get(digest := result.image_sha256 or ""):
                        raise LabelError(f"{film.origin}: labels {first} a second time; keep one")
                except (FilmError, LabelError) as error:
                    refuse(str(error))
                    continue
                if definitions:
                    result = measured(with_definitions(result, definitions, plain), plain)
                if in_place:
                    folder.save(digest, result)
                else:
                    folder.add_copy(film.path, stem, replace(result, image=image))
                done[digest] = film.path
                outputs.draw(digest, formats, decoded.pixels)
        left = [entry.files.stem for key, entry in folder.entries.items() if key not in done]
        if left and not in_place:
            _log.warning(f"warning: {out}: earlier reports are not made again: {', '.join(left)}")
    return len(done), len(faults)


def _is_the_folder_of(labelled: Sequence[LabelledFilm], folder: ResultsFolder) -> bool:
    """Tell whether the labels are the folder's own records. No others may overwrite those."""
    if all(entry.is_copy for entry in folder.entries.values()):
        return False
    records = [film.result and film.label_file for film in labelled]
    if not all(file and file.parent.samefile(folder.path) for file in records):
        raise CJLError(f"{folder.path}: holds results of its own; give the report another --out")
    return True


def _names(films: Sequence[LabelledFilm]) -> list[tuple[str, str]]:
    """Return each film's name and stem: those of its record, unless it was renamed since."""
    by_place = distinct_names([real_place(film.path) for film in films])
    stated = [film.result.image if film.result else None for film in films]
    names, taken, counts = [], set(), Counter(stated)
    wishes = [it.label_file.stem if it.result and it.label_file else "" for it in films]
    for film, image, stem in zip(films, stated, wishes, strict=True):
        place = real_place(film.path)
        if not image or not place.as_posix().endswith(f"/{image}") or counts[image] > 1:
            image = by_place[place]
        if not suits(stem, image) or stem.casefold() in taken:
            stem = next(it for it in stems_for(image) if it.casefold() not in taken)
        taken.add(stem.casefold())
        names.append((image, stem))
    return names
