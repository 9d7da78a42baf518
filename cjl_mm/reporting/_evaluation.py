"""Score predictions against labels: a folder of results, or the points of a benchmark's run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.imaging import Size
from cjl_mm.io import (
    FoundLandmark,
    LabelledFilm,
    film_key,
    placement_fault,
    read_film,
    read_labels,
    read_result,
    read_run_predictions,
    reporting_name,
    shape_fault,
)
from cjl_mm.scoring import Comparison, Score, agreement, score

Agreement = dict[str, dict[str, float]]  # by measurement


@dataclass(frozen=True)
class Evaluation:
    """The figures of predictions against labels."""

    scores: list[Score]
    agreement: Agreement
    coverage: dict[str, float]  # by device: the per cent of references inside their ellipse
    skipped: list[str]  # one line for each film that could not be scored
    agreement_by_device: dict[str, Agreement] = field(default_factory=dict)  # or split of ISBI


class _Prediction(NamedTuple):
    origin: str
    name: str  # the film's stem, or its film_key
    landmarks: Sequence[FoundLandmark]
    spacing_mm: tuple[float, float] | None = None
    size: Size | None = None


def evaluate(
    predictions: Path, labels: Path, schema: Schema, landmarks: Sequence[str] | None = None
) -> Evaluation:
    """Score predictions against labels, paired by the stem of each film's name.

    ``predictions`` is a folder of results, or a benchmark run's folder or file of predictions.
    """
    chosen = set(schema.indices(landmarks or schema.names))
    widest = _widest(schema)
    pairs, skipped = _pair(predictions, labels, widest)
    if not pairs:
        raise LabelError(
            skipped[0] if skipped else f"{predictions}: holds no results; run `cjl predict`"
        )

    by_device, inside = defaultdict(list), defaultdict(list)
    for prediction, film in pairs:
        reference, predicted = film.points(schema), np.full((len(schema), 2), np.nan)
        device = reporting_name(film)
        for found in prediction.landmarks:
            if (index := widest.index(found.name)) >= len(schema):
                continue
            predicted[index] = found.x, found.y
            error = reference[index] - predicted[index]
            if found.ellipse and index in chosen and np.isfinite(error).all():
                inside[device].append(found.ellipse.contains(*error))
        reference[np.isnan(predicted)] = np.nan  # the model has fewer landmarks than the labels
        spacing = film.spacing_mm or prediction.spacing_mm
        by_device[device].append(Comparison(predicted, reference, spacing, device))
    films = [film for own in by_device.values() for film in own]
    return Evaluation(
        score(films, schema, landmarks),
        agreement(films, schema),
        {device: 100 * float(np.mean(hits)) for device, hits in sorted(inside.items())},
        skipped,
        {device: agreement(own, schema) for device, own in sorted(by_device.items())},
    )


def _widest(schema: Schema) -> Schema:
    """Return ``aariz29`` if it only adds to a schema, so that files of 29 points can be read."""
    wider = load_schema("aariz29")
    return wider if wider.landmarks[: len(schema)] == schema.landmarks else schema


def _pair(
    predictions: Path, labels: Path, schema: Schema
) -> tuple[list[tuple[_Prediction, LabelledFilm]], list[str]]:
    labelled = defaultdict(list)
    for film in read_labels(labels, schema):
        labelled[film.path.stem].append(film)
        labelled[film_key(reporting_name(film), film.path)].append(film)
    pairs: dict[str, tuple[_Prediction, LabelledFilm]] = {}
    skipped: list[str] = []
    for prediction in _read(predictions, schema, skipped):
        origin, name = prediction.origin, prediction.name
        films = labelled[name] or labelled[name.rpartition("/")[2]]
        if len(films) != 1:
            skipped.append(f"{origin}: {labels} has {len(films)} films named {name}; it needs one")
        elif fault := _label_fault(films[0], prediction, schema):
            skipped.append(fault)
        elif name in pairs:
            skipped.append(f"{origin}: a second result for {name}; keep one")
        else:
            pairs[name] = prediction, films[0]
    return list(pairs.values()), skipped


def _label_fault(film: LabelledFilm, prediction: _Prediction, schema: Schema) -> str | None:
    """Check the labels against their film, or by their shape alone if that is not at hand."""
    if fault := film.size_fault(prediction.size):
        return fault
    if prediction.size:  # a benchmark's run states none, and keeps the films of its own report
        with suppress(FilmError):
            return placement_fault(film, read_film(film.path).pixels, schema)
    return shape_fault(film, schema)


def _read(predictions: Path, schema: Schema, skipped: list[str]) -> Iterator[_Prediction]:
    of_a_run = [predictions, *(predictions / f"{it}-predictions.json" for it in ("test", "val"))]
    if file := next(filter(Path.is_file, of_a_run), None):
        films, names = read_run_predictions(file)
        for key, points in films.items():
            # A diverged model's NaN must count as an error, not as a landmark that it lacks.
            rows = np.where(np.isnan(points), np.inf, points).tolist()
            named = zip(names or schema.names, rows, strict=False)
            yield _Prediction(str(file), key, [FoundLandmark(name, *xy) for name, xy in named])
        return
    for path in sorted(predictions.glob("[!.]*.json")):
        try:
            result = read_result(path)
        except LabelError as error:
            skipped.append(str(error))
            continue
        stem = Path(result.image or path).stem
        yield _Prediction(
            str(path), stem, result.landmarks, result.spacing_mm, (result.width, result.height)
        )
