"""The command ``cjl predict``, which finds landmarks on films."""

import argparse
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import (
    add_force,
    add_formats,
    add_model,
    add_norms,
    add_schema,
    add_spacing,
    detector_from,
    spacing_from,
)
from cjl_mm.cli.failure import exiting_when_terminated


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("predict", help="find landmarks and measurements on films")
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="films, or folders of them")
    add("--out", type=Path, required=True, metavar="DIR")
    add_model(parser)
    add_spacing(parser, or_table=True)
    add(
        "--device", default="cpu", help="cpu (default), cuda, cuda:N, or torch for torch on the CPU"
    )
    add_schema(parser, default=None)
    add_norms(parser)
    add_formats(parser, "json,csv,png")
    add_force(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from cjl_mm.inference import predict_files

    spacing, detector = spacing_from(args), detector_from(args, args.device)
    with exiting_when_terminated():
        done, refused = predict_files(
            detector, args.paths, args.out, args.formats, spacing, args.force
        )
    print(f"{done} done, {refused} refused. Results are in {args.out}")
    return 1 if refused else 0
