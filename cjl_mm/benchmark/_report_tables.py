"""A benchmark's figures, laid out as tables."""

from collections.abc import Iterator, Mapping, Sequence

from cjl_mm.benchmark._entry import Entry
from cjl_mm.benchmark._figures import DROP, PAIRED, SCALES, SEED_SD, Key
from cjl_mm.reporting import Table
from cjl_mm.scoring import Interval

Column = tuple[str, str, str]  # heading, group, figure

_SDR_LIMITS = dict(comparison=(1, 2, 3, 4), ablation=(1, 2, 2.5, 3))  # as in the paper's tables
_UNITS = dict(normalised="mm, normalised", stated="mm at the stated spacing")


def benchmark_tables(
    entries: Sequence[Entry], figures: Mapping[Key, Interval], reference: str
) -> Iterator[Table]:
    """Yield the tables of a report, in order."""
    for scale in SCALES:
        for title, members, columns in _layouts(entries, reference):
            cells = [
                [
                    _cell(figures.get(Key(entry.name, scale, *column[1:])), column[2])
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
                header, *rows = zip(
                    ["model", *(entry.name for entry in members)], *filled, strict=True
                )
                yield Table(f"{title} ({_UNITS[scale]})", header, rows)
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
        yield kind.title(), members, [*columns, ("drop", DROP, "MRE")]

    paired = [(f"{domain} MRE − {reference}", domain, PAIRED) for domain in domains]
    spread = [(f"{domain} SD over seeds", domain, SEED_SD) for domain in domains]
    yield "Paired differences; ~ marks one within noise", entries, paired + spread

    columns = []
    for device in devices:
        columns += [(f"{device} MRE", device, "MRE"), ("SDR 2", device, "SDR@2")]
    yield "Devices", entries, columns


def _cell(found: Interval | None, figure: str) -> str:
    if found is None:
        return ""
    if figure == PAIRED:
        noise = " ~" if found.low <= 0 <= found.high else ""
        return f"{found.value:+.3f} [{found.low:+.3f}, {found.high:+.3f}]{noise}"
    if figure == "MRE":
        return f"{found.value:.2f} [{found.low:.2f}, {found.high:.2f}]"
    return f"{found.value:.3f}" if figure == SEED_SD else f"{found.value:.1f}"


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
    return Table(f"Validation films ({_UNITS['normalised']})", header, rows)
