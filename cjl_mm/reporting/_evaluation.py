"""Score a folder of result files against labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io import LabelledFilm, Result, read_labels, read_result, reporting_name
from cjl_mm.scoring import Comparison, Score, agreement, score


@dataclass(frozen=True)
class Evaluation:
    """The figures of a folder of results against labels."""

    scores: list[Score]
    agreement: dict[str, dict[str, float]]  # by measurement
    coverage: dict[str, float]  # by device: the per cent of references inside their ellipse
    skipped: list[str]  # one line for each file that could not be scored


def evaluate(
    predictions: Path, labels: Path, schema: Schema, landmarks: Sequence[str] | None = None
) -> Evaluation:
    """Score a folder of results against labels, paired by the stem of each film's name."""
    chosen = set(schema.indices(landmarks or schema.names))
    pairs, skipped = _pair(predictions, labels, schema)
    if not pairs:
        raise LabelError(
            skipped[0] if skipped else f"{predictions}: holds no results; run `cjl predict`"
        )

    comparisons, inside = [], defaultdict(list)
    for result, film in pairs:
        reference, predicted = film.points(schema), np.full((len(schema), 2), np.nan)
        device = reporting_name(film)
        for found in result.landmarks:
            index = schema.index(found.name)
            predicted[index] = found.x, found.y
            error = reference[index] - predicted[index]
            if found.ellipse and index in chosen and np.isfinite(error).all():
                inside[device].append(found.ellipse.contains(*error))
        reference[np.isnan(predicted)] = np.nan  # the model has fewer landmarks than the labels
        comparisons.append(
            Comparison(predicted, reference, film.spacing_mm or result.spacing_mm, device)
        )
    coverage = {device: 100 * float(np.mean(hits)) for device, hits in sorted(inside.items())}
    return Evaluation(
        score(comparisons, schema, landmarks), agreement(comparisons, schema), coverage, skipped
    )


def _pair(
    predictions: Path, labels: Path, schema: Schema
) -> tuple[list[tuple[Result, LabelledFilm]], list[str]]:
    labelled = defaultdict(list)
    for film in read_labels(labels, schema):
        labelled[film.path.stem].append(film)
    pairs: dict[str, tuple[Result, LabelledFilm]] = {}
    skipped = []
    for path in sorted(predictions.glob("[!.]*.json")):
        try:
            result = read_result(path)
            stem = Path(result.image or path).stem
            if len(labelled[stem]) != 1:
                raise LabelError(
                    f"{path}: {labels} has {len(labelled[stem])} films named {stem}; it needs one"
                )
            if stem in pairs:
                raise LabelError(f"{path}: a second result for {stem}; keep one")
            pairs[stem] = result, labelled[stem][0]
        except LabelError as error:
            skipped.append(str(error))
    return list(pairs.values()), skipped
