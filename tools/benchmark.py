#!/usr/bin/env python
"""Train and test a suite of models, and write tables and plots. Run it again to resume."""

import argparse
import math
import sys
from dataclasses import replace
from pathlib import Path

from mmengine import DictAction

import cjl_mm.plugin  # noqa: F401
from cjl_mm.benchmark import Launcher, Suite, load_suite, run_benchmark
from cjl_mm.cli.arguments import count
from cjl_mm.cli.failure import run_reporting_errors


def rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suite", help="the name of a file in configs/suites, or the path of a suite file")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--processes", type=count, default=1, metavar="N", help="for each run")
    add("--amp", action="store_true", help="train in mixed precision")
    add("--protocol", help="instead of the suite's; a name or a file, see docs/protocols.md")
    add("--epochs", type=count, help="instead of the suite's, and of any row's own")
    add("--trial-epochs", type=count, help="instead of the suite's, and of any row's own")
    add("--learning-rates", type=rate, nargs="+", metavar="RATE", help="for rows that try rates")
    add("--input-size", type=count, nargs=2, metavar=("W", "H"), help="instead of the suite's")
    add("--seeds", type=int, nargs="+", help="instead of the suite's, and of any row's own")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="for all rows")
    add("--reference", metavar="NAME", help="take paired differences from this row instead")
    add("--rows", nargs="+", default=(), metavar="NAME", help="run and report only these")
    add("--debug", action="store_true", help="show a traceback on an error")
    return parser.parse_args()


def suite_with_flags(args: argparse.Namespace) -> Suite:
    keys = ("protocol", "epochs", "trial_epochs", "input_size", "seeds")
    changes = {key: vars(args)[key] for key in keys if vars(args)[key]}
    suite = replace(load_suite(args.suite), **changes)
    if args.cfg_options:
        suite = replace(suite, options={**(suite.options or {}), **args.cfg_options})
    if args.reference:
        suite = replace(suite, reference=suite.row(args.reference).name)
    if args.seeds:
        suite = replace(suite, rows=[replace(row, seeds=()) for row in suite.rows])
    if args.epochs:
        suite = replace(suite, rows=[replace(row, epochs=None) for row in suite.rows])
    if args.trial_epochs:
        suite = replace(suite, rows=[replace(row, trial_epochs=None) for row in suite.rows])
    if args.learning_rates:
        rows = [
            replace(row, learning_rates=args.learning_rates) if row.learning_rates else row
            for row in suite.rows
        ]
        suite = replace(suite, rows=rows)
    return suite


def run(args: argparse.Namespace) -> int:
    suite = suite_with_flags(args)
    launcher = Launcher(Path(__file__).resolve().parent, args.processes, args.amp)
    failures = run_benchmark(suite, args.out, launcher, args.rows)
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    if (report := args.out / "report.md").exists():
        print(f"The report is {report}")
    return 1 if failures else 0


if __name__ == "__main__":
    arguments = parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
