"""Score predictions, or a second set of labels, against labels, and plot their agreement."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cjl_mm.anatomy import Schema, load_schema, spacing_warnings
from cjl_mm.exceptions import LabelError
from cjl_mm.io import atomic_path, reporting_name, write_atomically
from cjl_mm.reporting.pairing import pair_with_labels
from cjl_mm.reporting.tables import as_csv
from cjl_mm.scoring import Comparison, Score, agreement, paired_values, reliability, score

Agreement = dict[str, dict[str, float]]  # by measurement

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METRICS = (
    "films",
    "MAE",
    "ICC",
    "ICC_lower",
    "ICC_upper",
    "Dahlberg",
    "bias",
    "lower_limit",
    "upper_limit",
    "classification_rate",
)
_IDENTICAL_WITHIN = 0.008  # pixels; results keep two decimals
_ROWS, _COLUMNS = 5, 3
_CAPTION = (
    "Each film's difference, predictions less labels, against the mean of the two. The lines are "
    "the bias and the\n95 % limits of agreement. Millimetres are at the stated spacing."
)


@dataclass(frozen=True)
class Evaluation:
    """The metrics of predictions against labels."""

    scores: list[Score]
    agreement: Agreement
    coverage: dict[str, float]  # by device: the per cent of references inside their ellipse
    skipped: list[str]  # one line for each film that could not be scored
    agreement_by_device: dict[str, Agreement] = field(default_factory=dict)  # or split of ISBI
    pairs: dict[str, np.ndarray] = field(default_factory=dict)  # see ``paired_values``
    warnings: list[str] = field(default_factory=list)
    training_films: int = 0  # how many of the scored films the model has trained on
    identical_points: int = 0  # how many lie at the very same place in both sets
    left_out: list[str] = field(default_factory=list)  # why measurements could not be compared


def evaluate(
    predictions: str | Path,
    labels: str | Path,
    schema: Schema,
    landmarks: Sequence[str] | None = None,
) -> Evaluation:
    """Score predictions against labels, paired by each film's content, or else by its path.

    ``predictions`` is a folder of results, a benchmark run's folder or file of predictions, or
    labels in any format. Reviewed results on both sides compare the model with its corrections.
    """
    chosen = set(schema.indices(landmarks or schema.names))
    widest = _widest(schema)
    pairs, skipped = pair_with_labels(Path(predictions), Path(labels), widest)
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
    warnings = [
        it for device, own in by_device.items() for it in _scale_warnings(device, own, schema)
    ]
    if known := sum(prediction.is_a_training_film for prediction, _ in pairs):
        warnings.append(
            f"the model was adapted or trained on {known} of these {len(pairs)} films, so the "
            "scores flatter it; leave those films out of the labels"
        )
    chosen_misses = [(it.predicted - it.reference)[sorted(chosen)] for it in scored]
    distances = np.linalg.norm(chosen_misses, axis=2)
    if not np.isfinite([it.reference for it in scored]).any():
        raise LabelError(
            f"{labels}: has no checked landmark that {predictions} has too; "
            "mark the films as reviewed, or check the landmarks' names"
        )
    if identical := int(np.sum(distances < _IDENTICAL_WITHIN)):
        warnings.append(
            f"{identical} of {np.isfinite(distances).sum()} points are identical in the two sets, "
            "which flatters the agreement; for an independent tracing use `cjl review --blind`"
        )
    overall = agreement(films, schema)
    return Evaluation(
        score(scored, schema, landmarks),
        overall,
        {device: 100 * float(np.mean(hits)) for device, hits in sorted(inside.items())},
        skipped,
        {device: agreement(own, schema) for device, own in sorted(by_device.items())},
        paired_values(films, schema),
        warnings,
        known,
        identical,
        _lacking_a_sign(films, overall, schema),
    )


def _lacking_a_sign(films: Sequence[Comparison], compared: Agreement, schema: Schema) -> list[str]:
    """Name the measurements that both sets have the points of, but not which way the face looks."""
    if schema.facing is None:
        return []
    in_both = np.array([np.isfinite(it.predicted + it.reference).all(axis=1) for it in films])
    facing = dict.fromkeys((*schema.facing.forward, *schema.facing.down))
    unoriented = in_both[~in_both[:, schema.indices(facing)].all(axis=1)]
    names = ", ".join(
        it.name
        for it in schema.measurements
        if it.is_signed and it.name not in compared
        if unoriented[:, schema.indices(it.landmarks)].all(axis=1).any()
    )
    remedy = f"also place {', '.join(facing)}, which tell which way the face looks"
    return [f"for the sign of {names}, {remedy}"] if names else []


def write_agreement(path: Path, evaluation: Evaluation, schema: Schema) -> None:
    """Write a CSV file with a row for each measurement: on all films, and then by device."""
    units = {it.name: it.unit for it in schema.measurements}
    by_device = evaluation.agreement_by_device
    groups = [("all", evaluation.agreement), *(by_device.items() if len(by_device) > 1 else ())]
    rows = [
        [group, name, units[name], *(round(own[key], 4) if key in own else "" for key in _METRICS)]
        for group, metrics in groups
        for name, own in metrics.items()
    ]
    write_atomically(path, BOM_UTF8 + as_csv([("group", "measurement", "unit", *_METRICS), *rows]))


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


def write_bland_altman(path: Path, pairs: Mapping[str, np.ndarray], schema: Schema) -> None:
    """Write a PDF with a plot for each measurement, given its (N, 2) values in the two sets."""
    from matplotlib.backends.backend_pdf import PdfPages  # it is slow to import

    with atomic_path(path) as partial, PdfPages(partial) as document:
        for page in _pages(pairs, schema):
            document.savefig(page)


def _pages(pairs: Mapping[str, np.ndarray], schema: Schema) -> Iterator["Figure"]:
    from matplotlib.figure import Figure

    measurements = [measurement for measurement in schema.measurements if measurement.name in pairs]
    for start in range(0, max(len(measurements), 1), _ROWS * _COLUMNS):
        page = Figure(figsize=(8.27, 11.69))
        page.text(0.06, 0.975, "Bland–Altman plots", size=13, weight="bold", va="top")
        page.text(0.06, 0.953, _CAPTION, size=8, va="top")
        grid = page.add_gridspec(
            _ROWS, _COLUMNS, left=0.09, right=0.96, top=0.89, bottom=0.05, hspace=0.6, wspace=0.35
        )
        for cell, measurement in enumerate(measurements[start : start + _ROWS * _COLUMNS]):
            values, plot = pairs[measurement.name], page.add_subplot(grid[cell])
            plot.plot(values.mean(axis=1), values[:, 0] - values[:, 1], ".", markersize=3)
            metrics = reliability(values)
            for key in {"bias", "lower_limit", "upper_limit"} & metrics.keys():
                plot.axhline(metrics[key], color="0.3", lw=0.7, ls="-" if key == "bias" else "--")
            plot.set_title(f"{measurement.name}\n{measurement.title}", size=7, parse_math=False)
            unit = measurement.unit and f", {measurement.unit}"
            plot.set_xlabel(f"mean{unit}", size=6, labelpad=1)
            plot.set_ylabel(f"difference{unit}", size=6, labelpad=1)
            plot.tick_params(labelsize=6)
        yield page
