"""The files that a benchmark leaves, and their tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

from cjl_mm.benchmark.metrics import (
    CORRECTED_P_VALUE,
    DIRECTIONS,
    P_VALUE,
    P_VALUES,
    PAIRED,
    PAIRED_WITH_SEEDS,
    SCALES,
    SEED_SD,
    MetricKey,
    compute_metrics,
    landmark_metric,
)
from cjl_mm.benchmark.plots import (
    cumulative_errors,
    directional_errors,
    error_maps,
    same_films,
    worst_films,
)
from cjl_mm.benchmark.row_results import RowResult
from cjl_mm.datasets import ON_TARGETS
from cjl_mm.io import atomic_path, write_atomically
from cjl_mm.reporting import CsvTable, Table
from cjl_mm.scoring import Interval

_PLOTS = (cumulative_errors, error_maps, directional_errors, same_films, worst_films)
_NOTE = (
    "Brackets hold 95 % intervals, bootstrapped over films; SDR is in per cent. A film's metrics "
    "are first averaged over its seeds, so the intervals leave out the spread over seeds. "
    "Those of the table of significance include it, where a model has several seeds."
)

Column = tuple[str, str, str]  # heading, group, metric

_MOST_COLUMNS = 20
_SDR_LIMITS = dict(comparison=(1, 2, 3, 4), ablation=(1, 2, 2.5, 3))  # as in the paper's tables
_UNITS = dict(normalised="mm, normalised", stated="mm at the stated spacing")


def write_report(
    folder: Path, title: str, results: Sequence[RowResult], reference: str, failures: Sequence[str]
) -> None:
    """Write the tables, the CSV file and the plots of a benchmark into a folder."""
    metrics = compute_metrics(results, reference)
    tables = list(benchmark_tables(results, metrics, reference))
    sections = [
        f"# Benchmark: {title}",
        _NOTE,
        *(f"**Failed:** {failure}" for failure in failures),
        *(f"## {table.title}\n\n{table.markdown()}" for table in tables),
        *(f"![]({plot.__name__}.png)" for plot in _PLOTS),
    ]
    write_atomically(folder / "report.md", "\n\n".join(sections) + "\n")
    write_atomically(folder / "tables.tex", "\n".join(table.latex() for table in tables))
    _write_csv(folder / "figures.csv", results, metrics)
    for plot in _PLOTS:
        with atomic_path(folder / f"{plot.__name__}.png") as partial:
            plot(results).savefig(partial, dpi=130)


def _write_csv(
    path: Path, results: Sequence[RowResult], metrics: Mapping[MetricKey, Interval]
) -> None:
    table = CsvTable("model", "scale", "group", "figure", *Interval._fields)
    for key, interval in metrics.items():
        table.add(
            *key,
            *(
                float(f"{limit:.4g}") if key.metric in P_VALUES else round(limit, 4)
                for limit in interval
            ),
        )
    for result in results:
        for name, value in asdict(result.cost).items():
            table.add(result.name, "", "cost", name, value, "", "")
    table.save(path)


def benchmark_tables(
    results: Sequence[RowResult], metrics: Mapping[MetricKey, Interval], reference: str
) -> Iterator[Table]:
    """Yield the tables of a report, in order."""
    for scale in SCALES:
        for title, members, columns in _layouts(results, reference):
            cells = [
                [
                    _cell(metrics.get(MetricKey(result.name, scale, *column[1:])), column[2])
                    for result in members
                ]
                for column in columns
            ]
            filled = [
                [column[0], *texts]
                for column, texts in zip(columns, cells, strict=True)
                if any(texts)
            ]
            if filled:
                names = [["model", *(result.name for result in members)]]
                if any(column[2] in (PAIRED, P_VALUE) for column in columns):
                    names += _own_references(members, reference)
                header, *rows = zip(*names, *filled, strict=True)
                yield Table(f"{title} ({_unit(results, scale)})", header, rows)
        yield from _gap_table(results, metrics, reference, scale)
    yield _cost_table(results)
    if validated := [result for result in results if result.validation_error is not None]:
        yield _validation_table(validated)


def _layouts(
    results: Sequence[RowResult], reference: str
) -> Iterator[tuple[str, Sequence[RowResult], list[Column]]]:
    domains, devices = results[0].domains, results[0].devices
    for kind, limits in _SDR_LIMITS.items():
        if not any(result.table == kind for result in results):
            continue
        columns = []
        for domain in domains:
            columns += [(f"{domain} MRE", domain, "MRE")]
            columns += [(f"SDR {mm:g}", domain, f"SDR@{mm:g}") for mm in limits]
        members = [result for result in results if result.table == kind or result.name == reference]
        yield kind.title(), members, columns

    if any(result.reference for result in results):
        reference = "its reference"
    paired = [(f"{domain} MRE − {reference}", domain, PAIRED) for domain in domains]
    spread = [(f"{domain} SD over seeds", domain, SEED_SD) for domain in domains]
    yield "Paired differences; ~ marks one within noise", results, paired + spread

    columns = []
    for domain in domains:
        columns += [(f"{domain} MRE − {reference}", domain, PAIRED_WITH_SEEDS)]
        columns += [(metric, domain, metric) for metric in (P_VALUE, CORRECTED_P_VALUE)]
    yield "Significance, over films and seeds", results, columns

    columns = [(f"{it}: {way}", it, way) for it in domains for way in DIRECTIONS]
    yield "Mean absolute error by direction", results, columns
    names = results[0].schema.names
    for domain, start in product(domains, range(0, len(names), _MOST_COLUMNS)):
        columns = [(name, domain, landmark_metric(name)) for name in names[start:][:_MOST_COLUMNS]]
        yield f"MRE of each landmark, {domain} films{', continued' * bool(start)}", results, columns

    columns = []
    for device in devices:
        columns += [(f"{device} MRE", device, "MRE"), ("SDR 2", device, "SDR@2")]
    yield "Devices", results, columns


def _own_references(results: Sequence[RowResult], reference: str) -> list[list[str]]:
    """Return a column that names each row's reference, unless all have the suite's."""
    if not any(result.reference for result in results):
        return []
    return [["reference", *(result.reference or reference for result in results)]]


def _gap_table(
    results: Sequence[RowResult], metrics: Mapping[MetricKey, Interval], reference: str, scale: str
) -> Iterator[Table]:
    """Set each model beside itself trained on the target devices, on the same target films."""
    rows = []
    for result in results:
        gain = metrics.get(MetricKey(result.name, scale, "target", PAIRED_WITH_SEEDS))
        if result.variant == ON_TARGETS and gain:
            names = result.reference or reference, result.name
            errors = [
                _cell(metrics[MetricKey(name, scale, "target", "MRE")], "MRE") for name in names
            ]
            gap = Interval(-gain.value, -gain.high, -gain.low)
            rows.append([names[0], *errors, _cell(gap, PAIRED)])
    if rows:
        header = ["model", "trained on the sources", "trained on the targets", "gap"]
        title = f"The gap between devices, on the target films ({_unit(results, scale)})"
        yield Table(title, header, rows)


def _unit(results: Sequence[RowResult], scale: str) -> str:
    return "pixels" if results[0].unit == "px" else _UNITS[scale]


def _cell(found: Interval | None, metric: str) -> str:
    if found is None:
        return ""
    if metric in (PAIRED, PAIRED_WITH_SEEDS):
        noise = " ~" if found.low <= 0 <= found.high else ""
        return f"{found.value:+.3f} [{found.low:+.3f}, {found.high:+.3f}]{noise}"
    if metric == "MRE":
        return f"{found.value:.2f} [{found.low:.2f}, {found.high:.2f}]"
    if metric in P_VALUES:
        return "< 0.001" if found.value < 0.001 else f"{found.value:.3f}"
    digits = 3 if metric == SEED_SD else 1 if metric.startswith("SDR") else 2
    return f"{found.value:.{digits}f}"


def _cost_table(results: Sequence[RowResult]) -> Table:
    header = ["model", "M parameters", "GMACs", "ms", "pretrained", "learning rate", "seeds"]
    rows = [
        [
            result.name
            + (f", after {' or '.join(result.first_stages)}" if result.first_stages else ""),
            f"{result.cost.parameters / 1e6:.1f}",
            f"{result.cost.macs / 1e9:.1f}",
            f"{result.cost.seconds * 1e3:.0f}",
            "yes" if result.pretrained else "no",
            ", ".join(f"{rate:g}" for rate in result.learning_rates),
            str(len(result.films_by_seed)),
        ]
        for result in results
    ]
    return Table("Cost and training", header, rows)


def _validation_table(results: Sequence[RowResult]) -> Table:
    """Show the validation errors, by which learning rates and first stages were chosen."""
    rows = [
        [
            result.name,
            f"{result.validation_error:.3f}",
            ", ".join(f"{rate:g}: {error:.2f}" for rate, error in result.trial_errors.items()),
        ]
        for result in results
    ]
    header = ["model", "MRE", "MRE of each learning rate's trial"]
    return Table(f"Validation films ({results[0].main_unit})", header, rows)
