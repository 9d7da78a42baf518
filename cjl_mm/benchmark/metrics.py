"""Every metric of a benchmark, with its interval."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cjl_mm.benchmark.row_results import RowResult
from cjl_mm.scoring import (
    FIGURES,
    Interval,
    film_errors,
    film_figures,
    holm,
    mean_of,
    paired_test,
    summarise,
)

SCALES = ("normalised", "stated")
PAIRED, SEED_SD = "MRE - reference", "MRE SD over seeds"
PAIRED_WITH_SEEDS = "MRE - reference, with the seeds' spread"
P_VALUES = P_VALUE, CORRECTED_P_VALUE = "p", "p, Holm"
DIRECTIONS = ("along the contour", "across it")


class MetricKey(NamedTuple):
    """Names one metric of a benchmark."""

    model: str
    scale: str
    group: str  # a domain or a device
    metric: str


def landmark_metric(name: str) -> str:
    """Return the name of the metric that is one landmark's mean radial error."""
    return f"MRE of {name}"


def compute_metrics(results: Sequence[RowResult], reference: str) -> dict[MetricKey, Interval]:
    """Compute every row's metrics, and its differences from its own reference or ``reference``."""
    metrics: dict[MetricKey, Interval] = {}
    by_name = {result.name: result for result in results}
    for scale in SCALES:
        scores = {result.name: _Scores(result, scale) for result in results}
        for name, result in by_name.items():
            other = scores.get(result.reference or reference)
            for group in (*result.domains, *result.devices):
                found = scores[name].of_group(group)
                if other and other.result is not result:
                    found |= scores[name].against(other, group)
                metrics |= {
                    MetricKey(name, scale, group, metric): found[metric] for metric in found
                }
    return metrics | _corrected_p_values(metrics)


class _Scores:
    """One row's errors on one scale."""

    def __init__(self, result: RowResult, scale: str) -> None:
        self.result = result
        self.normalised = scale == "normalised"
        self.by_film = cache(self._by_film)
        self.patient_of = {film.image: film.patient for film in result.films()}

    def of_group(self, group: str) -> dict[str, Interval]:
        if not (films := self.by_film(group)):
            return {}  # they have no spacing, or no ruler
        patients = [self.patient_of[film] for film in films]
        found = dict(zip(FIGURES, mean_of([*films.values()], patients), strict=True))
        if len(errors := self._by_seed(group)) > 1:
            found[SEED_SD] = Interval(float(np.std(errors, ddof=1)))
        return found | (self._of_domain(group) if group in self.result.domains else {})

    def against(self, other: "_Scores", group: str) -> dict[str, Interval]:
        own, theirs = self.by_film(group), other.by_film(group)
        if not (differences := [own[film] - theirs[film] for film in own if film in theirs]):
            return {}
        patients = [self.patient_of[film] for film in own if film in theirs]
        by_seed = self._by_seed(group), other._by_seed(group)
        errors = [metrics[0] for metrics in differences]
        widened, p_value = paired_test(errors, *by_seed, patients=patients)
        found = {PAIRED: mean_of(differences, patients)[0]}
        if np.isnan(p_value):  # a single patient, or a diverged model
            return found
        return found | {PAIRED_WITH_SEEDS: widened, P_VALUE: Interval(p_value)}

    def _of_domain(self, domain: str) -> dict[str, Interval]:
        schema = self.result.schema
        errors = film_errors(self.result.films(domain), schema, self.normalised)
        found = {
            landmark_metric(name): metrics["MRE"]
            for name, column in zip(schema.names, errors.T, strict=True)
            if (metrics := summarise(column))
        }
        if self.normalised == self.result.normalised and schema.directional_contours:
            found |= zip(DIRECTIONS, self.result.along_and_across[domain].tolist(), strict=True)
        return {metric: Interval(value) for metric, value in found.items()}

    def _by_seed(self, group: str) -> list[float]:
        if len(self.result.films_by_seed) == 1:
            return []
        runs = (self.by_film(group, seed).values() for seed in self.result.films_by_seed)
        return [float(np.mean([metrics[0] for metrics in films])) for films in runs]

    def _by_film(self, group: str, seed: int | None = None) -> dict[str, np.ndarray]:
        return film_figures(self.result.films(group, seed), self.result.schema, self.normalised)


def _corrected_p_values(metrics: dict[MetricKey, Interval]) -> dict[MetricKey, Interval]:
    """Correct together the comparisons of all rows on one group of films and one scale."""
    families: dict[tuple[str, str], list[MetricKey]] = {}
    for key in metrics:
        if key.metric == P_VALUE:
            families.setdefault((key.scale, key.group), []).append(key)
    return {
        key._replace(metric=CORRECTED_P_VALUE): Interval(corrected)
        for keys in families.values()
        for key, corrected in zip(keys, holm([metrics[key].value for key in keys]), strict=True)
    }
