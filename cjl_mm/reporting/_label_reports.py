"""Write every kind of output from labels, with no model."""

import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.findings import Spacing, analyse_labels, tracer_for
from cjl_mm.io import attach_films, read_film, read_labels
from cjl_mm.reporting.results_folder import ResultsFolder, distinct_names


def report_labels(
    labels: Path,
    out: Path,
    schema: Schema,
    formats: Collection[str],
    images: Path | None = None,
    spacing: Spacing = None,
) -> tuple[int, int]:
    """Write the results of labels in any format. Return how many films were done and refused.

    ``images`` is the films' folder, by default that of the labels.
    """
    faults: list[str] = []

    def refuse(fault: str) -> None:
        faults.append(fault)
        tqdm.write(f"error: {fault}", file=sys.stderr)

    labelled = read_labels(labels, schema, refuse, unreviewed=True)
    films = attach_films(
        labelled, images or (labels.parent if labels.is_file() else labels), refuse
    )
    names, tracer = (
        distinct_names(list(dict.fromkeys(film.path.resolve() for film in films))),
        tracer_for(None, schema),
    )
    done: set[Path] = set()
    with ResultsFolder(out, schema, formats) as results:
        for film in tqdm(films, unit="film", disable=None):
            try:
                if (path := film.path.resolve()) in done:
                    raise LabelError(
                        f"{film.origin}: labels {film.path.name} a second time; keep one"
                    )
                image = read_film(path)
                result = analyse_labels(film, image, schema, tracer, spacing)
            except (FilmError, LabelError) as error:
                refuse(str(error))
                continue
            results.add(
                image.pixels, replace(result, image=names[path], path=results.path_of(path))
            )
            done.add(path)
    return len(done), len(faults)
