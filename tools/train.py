#!/usr/bin/env python
"""Train a model from a config."""

import argparse
import sys

from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.cli.launcher_arguments import config_from, launcher_parser
from cjl_mm.engine import train


def parse_args() -> argparse.Namespace:
    parser = launcher_parser(__doc__)
    add = parser.add_argument
    add("--resume", nargs="?", const="auto", help="from a checkpoint (default: the last one)")
    add("--amp", action="store_true", help="mixed precision: fp16 on GPUs, bf16 on CPUs with it")
    add("--no-validate", action="store_true", help="do not score the val split while training")
    add("--auto-scale-lr", action="store_true", help="scale the learning rate by the batch size")
    return parser.parse_args()


def run(args: argparse.Namespace) -> None:
    cfg = config_from(args)
    if args.auto_scale_lr:
        cfg.auto_scale_lr.enable = True
    train(cfg, args.resume, args.amp, validate=not args.no_validate, input_size=args.input_size)


if __name__ == "__main__":
    arguments = parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
