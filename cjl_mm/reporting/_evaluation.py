"""Score predictions, or a second set of labels, against labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cjl_mm.anatomy import Schema, load_schema, spacing_warnings
from cjl_mm.exceptions import FilmError, LabelError
from cjl_mm.findings import restored
from cjl_mm.imaging import Size
from cjl_mm.io import (
    FoundLandmark,
    LabelledFilm,
    film_key,
    holds_run_predictions,
    placement_fault,
    read_film,
    read_labels,
    read_result,
    read_run_predictions,
    reporting_name,
    shape_fault,
)
from cjl_mm.scoring import Comparison, Score, agreement, paired_values, score

Agreement = dict[str, dict[str, float]]  # by measurement


@dataclass(frozen=True)
class Evaluation:
    """The figures of predictions against labels."""

    scores: list[Score]
    agreement: Agreement
    coverage: dict[str, float]  # by device: the per cent of references inside their ellipse
    skipped: list[str]  # one line for each film that could not be scored
    agreement_by_device: dict[str, Agreement] = field(default_factory=dict)  # or split of ISBI
    pairs: dict[str, np.ndarray] = field(default_factory=dict)  # see ``paired_values``
    warnings: list[str] = field(default_factory=list)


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

    ``predictions`` is a folder of results, a benchmark run's folder or file of predictions, or
    labels in any format. Reviewed results on both sides compare the model with its corrections.
    """
    chosen = set(schema.indices(landmarks or schema.names))
    widest = _widest(schema)
    pairs, skipped = _pair(predictions, labels, widest)
    if not pairs:
        raise LabelError(
            skipped[0] if skipped else f"{predictions}: holds no results; run `cjl predict`"
        )

    by_device, inside, scored = defaultdict(list), defaultdict(list), []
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
        scored.append(Comparison(predicted, reference, spacing, device))
        # A guess counts as a landmark's error, but what is withheld is no measurement.
        unseen = [schema.find(found.name) for found in prediction.landmarks if not found.seen]
        is_unseen = np.isin(np.arange(len(schema)), [it for it in unseen if it is not None])
        measurable = np.where(is_unseen[:, None], np.nan, predicted)
        by_device[device].append(Comparison(measurable, reference, spacing, device))
    films = [film for own in by_device.values() for film in own]
    return Evaluation(
        score(scored, schema, landmarks),
        agreement(films, schema),
        {device: 100 * float(np.mean(hits)) for device, hits in sorted(inside.items())},
        skipped,
        {device: agreement(own, schema) for device, own in sorted(by_device.items())},
        paired_values(films, schema),
        [
            text
            for device, own in by_device.items()
            for text in _scale_warnings(device, own, schema)
        ],
    )


def _scale_warnings(device: str, films: Sequence[Comparison], schema: Schema) -> list[str]:
    """Warn if the spacing of most of a device's films cannot be right."""
    found = [spacing_warnings(schema, film.reference, film.spacing_mm) for film in films]
    if sum(map(bool, found)) <= len(films) / 2:
        return []
    return [
        f"{device}: lengths are at an implausible stated spacing: {next(filter(None, found))[0]}"
    ]


def _widest(schema: Schema) -> Schema:
    """Return ``aariz29`` if it only adds to a schema, so that files of 29 points can be read."""
    wider = load_schema("aariz29")
    return wider if wider.landmarks[: len(schema)] == schema.landmarks else schema


def _pair(
    predictions: Path, labels: Path, schema: Schema
) -> tuple[list[tuple[_Prediction, LabelledFilm]], list[str]]:
    labelled = defaultdict(list)
    # A result that nobody has reviewed is no label, and its film is not missing either.
    reviewed = read_labels(labels, schema)
    passed_over = set()
    if any(film.result and film.result.is_edited for film in reviewed):
        passed_over = {film.path.stem for film in read_labels(labels, schema, unreviewed=True)}
    for film in reviewed:
        labelled[film.path.stem].append(film)
        labelled[film_key(reporting_name(film), film.path)].append(film)
    pairs: dict[str, tuple[_Prediction, LabelledFilm]] = {}
    skipped: list[str] = []
    for prediction in _read(predictions, labels, schema, skipped):
        origin, name = prediction.origin, prediction.name
        films = labelled[name] or labelled[name.rpartition("/")[2]]
        if not films and name in passed_over:
            continue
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


def _read(source: Path, labels: Path, schema: Schema, skipped: list[str]) -> Iterator[_Prediction]:
    of_a_run = [source, *(source / f"{it}-predictions.json" for it in ("test", "val"))]
    if file := next((path for path in of_a_run if holds_run_predictions(path)), None):
        films, names = read_run_predictions(file)
        for key, points in films.items():
            # A diverged model's NaN must count as an error, not as a landmark that it lacks.
            rows = np.where(np.isnan(points), np.inf, points).tolist()
            named = zip(names or schema.names, rows, strict=False)
            yield _Prediction(str(file), key, [FoundLandmark(name, *xy) for name, xy in named])
    elif any(map(_is_a_result, source.glob("[!.]*.json"))):
        yield from _results(source, source.resolve() == labels.resolve(), skipped)
    else:
        for film in read_labels(source, schema, skipped.append, unreviewed=True):
            marks = [FoundLandmark(name, x, y) for name, (x, y) in film.landmarks.items()]
            yield _Prediction(
                film.origin, film.path.stem, marks, film.spacing_mm, film.declared_size
            )


def _is_a_result(path: Path) -> bool:
    with suppress(LabelError):
        return bool(read_result(path))
    return False


def _results(folder: Path, as_predicted: bool, skipped: list[str]) -> Iterator[_Prediction]:
    """Yield a folder's results. ``as_predicted`` takes back what a person corrected."""
    paths = sorted(folder.glob("[!.]*.json"))
    for path in paths:
        try:
            result = read_result(path)
        except LabelError as error:
            skipped.append(str(error))
            continue
        landmarks = [restored(point) if as_predicted else point for point in result.landmarks]
        stem, size = Path(result.image or path).stem, (result.width, result.height)
        yield _Prediction(str(path), stem, landmarks, result.spacing_mm, size)
