#!/usr/bin/env python
"""Score a checkpoint on a config's test split."""

import argparse
import sys

from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.cli.launcher_arguments import config_from, launcher_parser
from cjl_mm.engine import test


def parse_args() -> argparse.Namespace:
    parser = launcher_parser(__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--out", help="write the figures to this JSON file")
    parser.add_argument("--dump", help="write the predictions to this pickle file")
    return parser.parse_args()


def run(args: argparse.Namespace) -> None:
    cfg = config_from(args)
    if args.dump:
        metrics = (
            cfg.test_evaluator if isinstance(cfg.test_evaluator, list) else [cfg.test_evaluator]
        )
        cfg.test_evaluator = [*metrics, dict(type="DumpResults", out_file_path=args.dump)]
    test(cfg, args.checkpoint, args.out, args.input_size)


if __name__ == "__main__":
    arguments = parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
