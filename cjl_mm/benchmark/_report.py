"""The files that a benchmark leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from cjl_mm.benchmark._entry import Entry
from cjl_mm.benchmark._figures import P_VALUES, Key, compute_figures
from cjl_mm.benchmark._plots import (
    cumulative_errors,
    directional_errors,
    error_maps,
    same_films,
    worst_films,
)
from cjl_mm.benchmark._report_tables import benchmark_tables
from cjl_mm.io import atomic_path, write_atomically
from cjl_mm.reporting import CsvTable
from cjl_mm.scoring import Interval

_PLOTS = (cumulative_errors, error_maps, directional_errors, same_films, worst_films)
_NOTE = (
    "Brackets hold 95 % intervals, bootstrapped over films; SDR is in per cent. A film's figures "
    "are first averaged over its seeds, so the intervals leave out the spread over seeds. "
    "Those of the table of significance include it, where a model has several seeds."
)


def write_report(
    folder: Path, title: str, entries: Sequence[Entry], reference: str, failures: Sequence[str]
) -> None:
    """Write the tables, the CSV file and the plots of a benchmark into a folder."""
    figures = compute_figures(entries, reference)
    tables = list(benchmark_tables(entries, figures, reference))
    sections = [
        f"# Benchmark: {title}",
        _NOTE,
        *(f"**Failed:** {failure}" for failure in failures),
        *(f"## {table.title}\n\n{table.markdown()}" for table in tables),
        *(f"![]({plot.__name__}.png)" for plot in _PLOTS),
    ]
    write_atomically(folder / "report.md", "\n\n".join(sections) + "\n")
    write_atomically(folder / "tables.tex", "\n".join(table.latex() for table in tables))
    _write_csv(folder / "figures.csv", entries, figures)
    for plot in _PLOTS:
        with atomic_path(folder / f"{plot.__name__}.png") as partial:
            plot(entries).savefig(partial, dpi=130)


def _write_csv(path: Path, entries: Sequence[Entry], figures: Mapping[Key, Interval]) -> None:
    table = CsvTable(*Key._fields, *Interval._fields)
    for key, interval in figures.items():
        table.add(
            *key,
            *(
                float(f"{limit:.4g}") if key.figure in P_VALUES else round(limit, 4)
                for limit in interval
            ),
        )
    for entry in entries:
        for name, value in asdict(entry.cost).items():
            table.add(entry.name, "", "cost", name, value, "", "")
    table.save(path)
