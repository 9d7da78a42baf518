"""The files that a benchmark leaves, and their tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

from cjl_mm.benchmark.entries import Entry
from cjl_mm.benchmark.metrics import (
    CORRECTED_P_VALUE,
    DIRECTIONS,
    P_VALUE,
    P_VALUES,
    PAIRED,
    PAIRED_WITH_SEEDS,
    SCALES,
    SEED_SD,
    Key,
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
    folder: Path, title: str, entries: Sequence[Entry], reference: str, failures: Sequence[str]
) -> None:
    """Write the tables, the CSV file and the plots of a benchmark into a folder."""
    metrics = compute_metrics(entries, reference)
    tables = list(benchmark_tables(entries, metrics, reference))
    sections = [
        f"# Benchmark: {title}",
        _NOTE,
        *(f"**Failed:** {failure}" for failure in failures),
        *(f"## {table.title}\n\n{table.markdown()}" for table in tables),
        *(f"![]({plot.__name__}.png)" for plot in _PLOTS),
    ]
    write_atomically(folder / "report.md", "\n\n".join(sections) + "\n")
    write_atomically(folder / "tables.tex", "\n".join(table.latex() for table in tables))
    _write_csv(folder / "figures.csv", entries, metrics)
    for plot in _PLOTS:
        with atomic_path(folder / f"{plot.__name__}.png") as partial:
            plot(entries).savefig(partial, dpi=130)


def _write_csv(path: Path, entries: Sequence[Entry], metrics: Mapping[Key, Interval]) -> None:
    table = CsvTable("model", "scale", "group", "figure", *Interval._fields)
    for key, interval in metrics.items():
        table.add(
            *key,
            *(
                float(f"{limit:.4g}") if key.metric in P_VALUES else round(limit, 4)
                for limit in interval
            ),
        )
    for entry in entries:
        for name, value in asdict(entry.cost).items():
            table.add(entry.name, "", "cost", name, value, "", "")
    table.save(path)


def benchmark_tables(
    entries: Sequence[Entry], metrics: Mapping[Key, Interval], reference: str
) -> Iterator[Table]:
    """Yield the tables of a report, in order."""
    for scale in SCALES:
        for title, members, columns in _layouts(entries, reference):
            cells = [
                [
                    _cell(metrics.get(Key(entry.name, scale, *column[1:])), column[2])
                    for entry in members
                ]
                for column in columns
            ]
            filled = [
                [column[0], *texts]
                for column, texts in zip(columns, cells, strict=True)
                if any(texts)
            ]
            if filled:
                names = [["model", *(entry.name for entry in members)]]
                if any(column[2] in (PAIRED, P_VALUE) for column in columns):
                    names += _own_references(members, reference)
                header, *rows = zip(*names, *filled, strict=True)
                yield Table(f"{title} ({_unit(entries, scale)})", header, rows)
        yield from _gap_table(entries, metrics, reference, scale)
    yield _cost_table(entries)
    if validated := [entry for entry in entries if entry.validation_error is not None]:
        yield _validation_table(validated)


def _layouts(
    entries: Sequence[Entry], reference: str
) -> Iterator[tuple[str, Sequence[Entry], list[Column]]]:
    domains, devices = entries[0].domains, entries[0].devices
    for kind, limits in _SDR_LIMITS.items():
        if not any(entry.table == kind for entry in entries):
            continue
        columns = []
        for domain in domains:
            columns += [(f"{domain} MRE", domain, "MRE")]
            columns += [(f"SDR {mm:g}", domain, f"SDR@{mm:g}") for mm in limits]
        members = [entry for entry in entries if entry.table == kind or entry.name == reference]
        yield kind.title(), members, columns

    if any(entry.reference for entry in entries):
        reference = "its reference"
    paired = [(f"{domain} MRE − {reference}", domain, PAIRED) for domain in domains]
    spread = [(f"{domain} SD over seeds", domain, SEED_SD) for domain in domains]
    yield "Paired differences; ~ marks one within noise", entries, paired + spread

    columns = []
    for domain in domains:
        columns += [(f"{domain} MRE − {reference}", domain, PAIRED_WITH_SEEDS)]
        columns += [(metric, domain, metric) for metric in (P_VALUE, CORRECTED_P_VALUE)]
    yield "Significance, over films and seeds", entries, columns

    columns = [(f"{it}: {way}", it, way) for it in domains for way in DIRECTIONS]
    yield "Mean absolute error by direction", entries, columns
    names = entries[0].schema.names
    for domain, start in product(domains, range(0, len(names), _MOST_COLUMNS)):
        columns = [(name, domain, landmark_metric(name)) for name in names[start:][:_MOST_COLUMNS]]
        yield f"MRE of each landmark, {domain} films{', continued' * bool(start)}", entries, columns

    columns = []
    for device in devices:
        columns += [(f"{device} MRE", device, "MRE"), ("SDR 2", device, "SDR@2")]
    yield "Devices", entries, columns


def _own_references(entries: Sequence[Entry], reference: str) -> list[list[str]]:
    """Return a column that names each row's reference, unless all have the suite's."""
    if not any(entry.reference for entry in entries):
        return []
    return [["reference", *(entry.reference or reference for entry in entries)]]


def _gap_table(
    entries: Sequence[Entry], metrics: Mapping[Key, Interval], reference: str, scale: str
) -> Iterator[Table]:
    """Set each model beside itself trained on the target devices, on the same target films."""
    rows = []
    for entry in entries:
        gain = metrics.get(Key(entry.name, scale, "target", PAIRED_WITH_SEEDS))
        if entry.variant == ON_TARGETS and gain:
            names = entry.reference or reference, entry.name
            errors = [_cell(metrics[Key(name, scale, "target", "MRE")], "MRE") for name in names]
            gap = Interval(-gain.value, -gain.high, -gain.low)
            rows.append([names[0], *errors, _cell(gap, PAIRED)])
    if rows:
        header = ["model", "trained on the sources", "trained on the targets", "gap"]
        title = f"The gap between devices, on the target films ({_unit(entries, scale)})"
        yield Table(title, header, rows)


def _unit(entries: Sequence[Entry], scale: str) -> str:
    return "pixels" if entries[0].unit == "px" else _UNITS[scale]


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


def _cost_table(entries: Sequence[Entry]) -> Table:
    header = ["model", "M parameters", "GMACs", "ms", "pretrained", "learning rate", "seeds"]
    rows = [
        [
            entry.name
            + (f", after {' or '.join(entry.first_stages)}" if entry.first_stages else ""),
            f"{entry.cost.parameters / 1e6:.1f}",
            f"{entry.cost.macs / 1e9:.1f}",
            f"{entry.cost.seconds * 1e3:.0f}",
            "yes" if entry.pretrained else "no",
            ", ".join(f"{rate:g}" for rate in entry.learning_rates),
            str(len(entry.films_by_seed)),
        ]
        for entry in entries
    ]
    return Table("Cost and training", header, rows)


def _validation_table(entries: Sequence[Entry]) -> Table:
    """Show what choices were made on. A best rate at the edge of those tried may not be best."""
    rows = [
        [
            entry.name,
            f"{entry.validation_error:.3f}",
            ", ".join(f"{rate:g}: {error:.2f}" for rate, error in entry.trial_errors.items()),
        ]
        for entry in entries
    ]
    header = ["model", "MRE", "MRE of each learning rate's trial"]
    return Table(f"Validation films ({entries[0].main_unit})", header, rows)
