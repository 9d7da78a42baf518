#!/usr/bin/env python
"""Train each recipe of a list for a few epochs on real films, and show whether it learns."""

import argparse
import logging
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mmengine import Config, DefaultScope
from mmpose.registry import DATASETS

import cjl_mm.plugin  # noqa: F401
from cjl_mm.benchmark import load_suite
from cjl_mm.benchmark.recipes import Recipe
from cjl_mm.benchmark.suite import Row, Suite, slug
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.datasets import reference_points
from cjl_mm.engine import (
    CURVE_FILE,
    VALIDATION_ERROR,
    launch,
    read_curve,
)
from cjl_mm.exceptions import ModelError, TrainingError
from cjl_mm.io import write_atomically
from cjl_mm.reporting import markdown_table
from cjl_mm.scoring import Comparison, flatten, score

RECIPES = Path(__file__).parent / "learning/suites/recipes.py"


@dataclass(frozen=True)
class Outcome:
    """A recipe's normalised validation errors in millimetres, one for each epoch."""

    errors: list[float]
    blind_error: float  # of a guess that never looks at the film

    @property
    def learns(self) -> bool:
        """Whether the last error is below both the first and the blind guess's."""
        return self.errors[-1] < min(self.errors[0], self.blind_error)


def check_row(suite: Suite, row: Row, out: Path) -> Outcome:
    """Train one row in this process, and keep only its curve, as ``out/NAME.csv``."""
    cfg = row_config(suite, row)
    curve = out / f"{slug(row.name)}.csv"
    with TemporaryDirectory() as cfg.work_dir:
        launch.train(cfg, progress=True)
        write_atomically(curve, Path(cfg.work_dir, CURVE_FILE).read_bytes())
    return Outcome([epoch[VALIDATION_ERROR] for epoch in read_curve(curve)], blind_error(cfg))


def row_config(suite: Suite, row: Row) -> Config:
    """Return a row's config, with its own losses, optimiser and schedule, at the suite's size."""
    options = {"input_size": suite.input_size} if suite.input_size else {}
    cfg = Recipe.of(row).with_options(options | (suite.options or {}) | (row.options or {})).load()
    cfg.launcher = "none"
    for loader in (cfg.train_dataloader, cfg.val_dataloader):
        if "protocol" in loader.dataset:
            loader.dataset.protocol = suite.protocol
    cfg.merge_from_dict(
        {
            "train_cfg.max_epochs": row.trial_epochs or suite.epochs,
            "train_cfg.val_interval": 1,
            # Without workers, the rows share the films that this process has decoded.
            "train_dataloader.num_workers": 0,
            "train_dataloader.persistent_workers": False,
            "default_hooks.checkpoint.interval": -1,
            "default_hooks.checkpoint.minutes": None,
            "default_hooks.checkpoint.save_last": False,
        }
    )
    return cfg


def blind_error(cfg: Config) -> float:
    """Score the validation labels' mean position in the view as if it were a prediction."""
    with DefaultScope.overwrite_default_scope("mmpose"):
        dataset = DATASETS.build(cfg.val_dataloader.dataset)
    samples = [dataset[index]["data_samples"] for index in range(len(dataset))]
    labels = np.array([reference_points(sample.gt_instances.to_dict()) for sample in samples])
    centres = np.array([[sample.input_center] for sample in samples])
    scales = np.array([[sample.input_scale] for sample in samples])
    guesses = centres + scales * np.nanmean((labels - centres) / scales, axis=0)
    films = [
        Comparison(guess, reference, sample.spacing_mm, sample.device)
        for guess, reference, sample in zip(guesses, labels, samples, strict=True)
    ]
    return flatten(score(films, dataset.schema))[VALIDATION_ERROR]


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suite", nargs="?", default=RECIPES, help="default: all recipes")
    add("--out", type=Path, default=Path("work_dirs/learning"), help="gets a curve for each row")
    add("--rows", nargs="+", default=(), metavar="NAME", help="train only these")
    add("--debug", action="store_true", help="show a traceback on an error")
    return parser.parse_args()


def run(args: argparse.Namespace) -> int:
    suite = load_suite(args.suite)
    # timm would list every weight that a shortened network leaves over.
    logging.getLogger("timm").setLevel(logging.ERROR)
    table = []
    for row in [suite.row(name) for name in args.rows] or suite.rows:
        print(f"Training {row.name}", flush=True)
        try:
            outcome = check_row(suite, row, args.out)
        except (ModelError, TrainingError) as error:
            print(f"error: {error}", file=sys.stderr)
            table.append([row.name, "", "", "no"])
            continue
        errors = ", ".join(f"{error:.2f}" for error in outcome.errors)
        verdict = "yes" if outcome.learns else "no"
        table.append([row.name, errors, f"{outcome.blind_error:.2f}", verdict])
    header = ["recipe", "normalised validation MRE by epoch, mm", "blind guess", "learns"]
    print(markdown_table(header, table))
    return 0 if all(verdict == "yes" for *_, verdict in table) else 1


if __name__ == "__main__":
    arguments = parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
