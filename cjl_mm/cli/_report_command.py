"""The command ``cjl report``, which writes outputs from labels and runs no model."""

import argparse
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import (
    add_formats,
    add_norms,
    add_schema,
    add_spacing,
    schema_from,
    spacing_from,
)


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("report", help="reports from labels or corrected results")
    add = parser.add_argument
    add(
        "labels", type=Path, metavar="LABELS", help="a label file, or a folder of labels or results"
    )
    add("--out", type=Path, required=True, metavar="DIR")
    add("--images", type=Path, metavar="DIR", help="the films, if they lie elsewhere")
    add_spacing(parser, or_table=True)
    add_formats(parser, "json,csv,png,pdf,sheet")
    add_schema(parser)
    add_norms(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from cjl_mm.reporting import report_labels

    done, refused = report_labels(
        args.labels, args.out, schema_from(args), args.formats, args.images, spacing_from(args)
    )
    print(f"{done} done, {refused} refused. Results are in {args.out}")
    return 1 if refused else 0
