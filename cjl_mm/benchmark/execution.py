"""Finish every run of a suite, and gather their results for the report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from mmengine import Config, DefaultScope
from mmengine.dataset import pseudo_collate
from mmengine.runner import load_checkpoint
from mmpose.registry import DATASETS, MODELS

from cjl_mm.benchmark.planner import Planner, folder_name, folds_of
from cjl_mm.benchmark.predictions import DatasetCache
from cjl_mm.benchmark.report import write_report
from cjl_mm.benchmark.row_results import RowResult, measure_cost, starts_pretrained
from cjl_mm.benchmark.runs import Launcher, Run
from cjl_mm.benchmark.suite import Row, Suite
from cjl_mm.engine import draw_sample, keep_maps
from cjl_mm.engine.configs import blaming_the_config
from cjl_mm.exceptions import CJLError
from cjl_mm.reporting import markdown_table
from cjl_mm.scoring import Comparison


def run_benchmark(
    suite: Suite, out: Path, launcher: Launcher, only: Sequence[str] = ()
) -> list[str]:
    """Finish the rows, or ``only`` those named, and report on them. Returns the failures."""
    suite = suite.narrowed(only)
    rows = [suite.row(name) for name in only] or suite.rows
    planners = _planners(suite, rows, out, launcher)
    finished: dict[str, dict[int, list[Run]]] = {}
    failures = []
    for row in rows:
        for seed in row.seeds or suite.seeds:
            runs = []
            for planner in planners[row.variant]:
                try:
                    (run := planner.run(row, seed)).films(suite.split)
                    if run.can_validate and suite.split != "val":
                        run.films("val")
                    runs.append(run)
                except CJLError as error:
                    failures.append(f"{row.name}, seed {seed}: {error}")
            # With a fold missing, a seed would be scored on other films than its rivals.
            if len(runs) == len(planners[row.variant]):
                finished.setdefault(row.name, {})[seed] = runs

    if results := [
        _result_of(suite.row(name), runs, suite.split) for name, runs in finished.items()
    ]:
        write_report(out, _title(suite), results, suite.reference, failures)
    return failures


def dry_run(suite: Suite, out: Path, launcher: Launcher, only: Sequence[str] = ()) -> list[str]:
    """Print the runs, after building the model and a sample of each. Returns the failures."""
    suite = suite.narrowed(only)
    rows = [suite.row(name) for name in only] or suite.rows
    planners = _planners(suite, rows, out, launcher)
    table: list[list[Any]] = []
    failures = []
    for row in rows:
        for planner in planners[row.variant]:
            seeds = row.seeds or suite.seeds
            can_validate = planner.labels.protocol(planner.protocol).can_validate
            try:
                cfg = planner.preview(row, seeds[0]).load()
                built = _try_building(cfg, has_labels=not row.teacher)
            except CJLError as error:
                failures.append(f"{row.name}: {error}")
                continue
            runs = 0 if row.weights_of else len(seeds)
            trials = len(row.learning_rates) * can_validate
            table.append(
                [row.name, planner.protocol, runs, trials, cfg.train_cfg.max_epochs, *built]
            )
    header = ["row", "protocol", "runs", "trials", "epochs", "training films", "parameters, M"]
    print(markdown_table(header, [list(map(str, line)) for line in table]))
    print(f"{sum(it[2] for it in table)} runs and {sum(it[3] for it in table)} trials")
    return failures


def _try_building(cfg: Config, has_labels: bool) -> tuple[int | str, str]:
    """Return the number of training films and of parameters. No weights are fetched."""
    with blaming_the_config("cannot be built"), DefaultScope.overwrite_default_scope("mmpose"):
        with torch.device("meta"):
            model = MODELS.build(cfg.model)
        loaders = [cfg.test_dataloader, *[cfg.train_dataloader] * has_labels]
        for loader in loaders:
            (dataset := DATASETS.build(loader.dataset))[0]
    parameters = sum(each.numel() for each in model.parameters())
    return len(dataset) if has_labels else "", f"{parameters / 1e6:.1f}"


def _planners(
    suite: Suite, rows: Sequence[Row], out: Path, launcher: Launcher
) -> dict[str | None, list[Planner]]:
    """Return a planner for each fold of each variant of the protocol that the rows have."""
    labels = DatasetCache()
    return {
        variant: [
            Planner(suite, fold, out.resolve() / "runs" / folder_name(fold), launcher, labels)
            for fold in folds_of(":".join(filter(None, (suite.protocol, variant))), suite.split)
        ]
        for variant in {row.variant for row in rows}
    }


def _title(suite: Suite) -> str:
    parts = [suite.protocol, f"{suite.epochs} epochs"]
    if suite.input_size:
        parts.append("{} × {} pixels".format(*suite.input_size))
    if suite.split == "val":
        parts.append("on the validation films")
    return ", ".join(parts)


def _result_of(row: Row, runs_by_seed: dict[int, list[Run]], split: str) -> RowResult:
    runs = [run for folds in runs_by_seed.values() for run in folds]
    films_by_seed: dict[int, list[Comparison]] = {seed: [] for seed in runs_by_seed}
    for seed, folds in runs_by_seed.items():
        for run in folds:
            films, schema = run.films(split)
            films_by_seed[seed] += films
    spacings = [film.spacing_mm for films in films_by_seed.values() for film in films]
    if in_pixels := not (schema.ruler or all(spacings)):
        for films in films_by_seed.values():
            films[:] = [replace(film, spacing_mm=(1, 1)) for film in films]
    trial_errors = defaultdict(list)
    for fold in next(iter(runs_by_seed.values())):  # the seeds share their trials
        for trial in fold.trials:
            trial_errors[trial.learning_rate].append(trial.validation_error())
    validation_errors = [run.validation_error() for run in runs if run.can_validate]
    checkpoint = runs[0].checkpoint_path
    return RowResult(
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
        unit="px" if in_pixels else "mm",
        variant=row.variant,
        reference=row.reference,
        draw=partial(draw_with_maps, next(iter(runs_by_seed.values())), split),
    )


def draw_with_maps(
    folds: Sequence[Run], split: str, films: Sequence[Comparison]
) -> list[np.ndarray] | None:
    """Draw each film by the first fold that tested it. Without the checkpoints, return None."""
    if not all(run.checkpoint_path.exists() for run in folds):
        return None
    pictures: dict[str, np.ndarray] = {}
    for run in folds:
        wanted = {(film.image, film.domain) for film in films if film.image not in pictures}
        samples = run.labels.dataset(run.cfg, split).data_list
        indices = [it["id"] for it in samples if (it["img_path"], it["domain"]) in wanted]
        if indices:
            pictures |= _draw(run, split, indices)
    return [pictures[film.image] for film in films]


@torch.no_grad()
def _draw(run: Run, split: str, indices: list[int]) -> dict[str, np.ndarray]:
    with DefaultScope.overwrite_default_scope("mmpose"):
        model = MODELS.build(run.cfg.model).eval()
        dataset = DATASETS.build(dict(run.cfg.test_dataloader.dataset, split=split))
    load_checkpoint(model, str(run.checkpoint_path), "cpu")
    keep_maps(model)
    samples = [model.test_step(pseudo_collate([dataset[index]]))[0] for index in indices]
    return {sample.img_path: draw_sample(sample, dataset.schema, pen=3) for sample in samples}
