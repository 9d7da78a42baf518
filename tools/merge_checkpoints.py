#!/usr/bin/env python
"""Average the weights of checkpoints or model folders of one config."""

import argparse
import sys
from pathlib import Path

import cjl_mm.plugin  # noqa: F401
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.engine import merge_checkpoints

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", nargs="+")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    parser.add_argument("--first-stage", help="a one-stage checkpoint to replace their first stage")
    parser.add_argument("--debug", action="store_true", help="show a traceback on an error")
    args = parser.parse_args()
    sys.exit(
        run_reporting_errors(
            lambda: merge_checkpoints(args.checkpoints, args.out, args.first_stage), args.debug
        )
    )
