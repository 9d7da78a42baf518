#!/usr/bin/env python
"""Train each recipe of a list for a few epochs on real films, and show whether it learns."""

import argparse
import logging
import sys
from pathlib import Path

import cjl_mm.plugin  # noqa: F401
from cjl_mm.benchmark import check_row, load_suite
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.exceptions import ModelError, TrainingError
from cjl_mm.reporting import markdown_table
from cjl_mm.resources import CONFIGS_DIR


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suite", nargs="?", default=CONFIGS_DIR / "checks/recipes.py", help="default: all recipes")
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
