"""Finish every run of a suite, and gather their results for the report."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from cjl_mm.benchmark._cost import measure_cost, starts_pretrained
from cjl_mm.benchmark._entry import Entry
from cjl_mm.benchmark._planner import Planner
from cjl_mm.benchmark._report import write_report
from cjl_mm.benchmark._run_folder import Run
from cjl_mm.benchmark._subprocesses import Launcher
from cjl_mm.benchmark._suite import Row, Suite, slug
from cjl_mm.datasets import PROTOCOLS, select_films, without
from cjl_mm.exceptions import CJLError, ConfigError
from cjl_mm.io import default_data_root
from cjl_mm.scoring import Comparison

LEAVE_ONE_DEVICE_OUT = "leave-one-device-out"


def run_benchmark(
    suite: Suite, out: Path, launcher: Launcher, only: Sequence[str] = ()
) -> list[str]:
    """Finish the rows, or ``only`` those named, and report on them. Returns the failures."""
    suite = suite.narrowed(only)
    rows = [suite.row(name) for name in only] or suite.rows
    planners = [
        Planner(suite, protocol, out.resolve() / "runs" / slug(protocol), launcher)
        for protocol in _folds(suite.protocol, suite.split)
    ]
    finished: dict[str, dict[int, list[Run]]] = {}
    failures = []
    for row in rows:
        for seed in row.seeds or suite.seeds:
            runs = []
            for planner in planners:
                try:
                    (run := planner.run(row, seed)).films(suite.split)
                    if run.can_validate and suite.split != "val":
                        run.films("val")
                    runs.append(run)
                except CJLError as error:
                    failures.append(f"{row.name}, seed {seed}: {error}")
            # With a fold missing, a seed would be scored on other films than its rivals.
            if len(runs) == len(planners):
                finished.setdefault(row.name, {})[seed] = runs

    if entries := [_entry(suite.row(name), runs, suite.split) for name, runs in finished.items()]:
        write_report(out, _title(suite), entries, suite.reference, failures)
    return failures


def _title(suite: Suite) -> str:
    parts = [suite.protocol, f"{suite.epochs} epochs"]
    if suite.input_size:
        parts.append("{} × {} pixels".format(*suite.input_size))
    if suite.split == "val":
        parts.append("on the validation films")
    return ", ".join(parts)


def _folds(protocol: str, split: str) -> list[str]:
    """Return the protocols to train, reading labels so that missing data stops all at once."""
    if protocol != LEAVE_ONE_DEVICE_OUT:
        if split == "val" and protocol in PROTOCOLS and not PROTOCOLS[protocol].can_validate:
            raise ConfigError(f"{protocol} has no validation films; use another protocol")
        select_films(default_data_root(), protocol, "train")
        return [protocol]
    films, _ = select_films(default_data_root(), "all-devices", "train")
    present = {without(film.device) for film in films}
    return [name for name in PROTOCOLS if name in present]


def _entry(row: Row, runs_by_seed: dict[int, list[Run]], split: str) -> Entry:
    runs = [run for folds in runs_by_seed.values() for run in folds]
    films_by_seed: dict[int, list[Comparison]] = {seed: [] for seed in runs_by_seed}
    for seed, folds in runs_by_seed.items():
        for run in folds:
            films, schema = run.films(split)
            films_by_seed[seed] += films
    trial_errors = defaultdict(list)
    for fold in next(iter(runs_by_seed.values())):  # the seeds share their trials
        for trial in fold.trials:
            trial_errors[trial.learning_rate].append(trial.validation_error())
    validation_errors = [run.validation_error() for run in runs if run.can_validate]
    checkpoint = runs[0].checkpoint_path
    return Entry(
        name=row.name,
        table=row.table,
        schema=schema,
        films_by_seed=films_by_seed,
        cost=measure_cost(runs[0].cfg, str(checkpoint) if checkpoint.exists() else None),
        pretrained=starts_pretrained((runs[0].first_stage or runs[0]).cfg.model),
        learning_rates=sorted({run.learning_rate for run in runs}),
        first_stages=sorted({run.first_stage.name for run in runs if run.first_stage}),
        validation_error=fmean(validation_errors) if validation_errors else None,
        trial_errors={rate: fmean(errors) for rate, errors in trial_errors.items()},
    )
