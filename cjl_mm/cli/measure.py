"""The command ``cjl measure``, which computes measurements from labels."""

import argparse
import sys
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import add_schema, add_spacing


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("measure", help="angles and lengths from a label file")
    parser.add_argument(
        "labels", type=Path, metavar="LABEL_FILE", help="one film's labels, or a result of predict"
    )
    add_spacing(parser)
    add_schema(parser)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the values here")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from cjl_mm.anatomy import analyse, load_schema, spacing_warnings
    from cjl_mm.exceptions import LabelError
    from cjl_mm.io import NO_SPACING, RESULT_FORMAT, read_one_film, write_atomically
    from cjl_mm.reporting import measurement_table

    if args.json and args.json.resolve() == args.labels.resolve():
        raise LabelError(f"{args.json}: is the label file; give --json another name")
    schema = load_schema(args.schema)
    film = read_one_film(args.labels, schema)
    points = film.points(schema)
    ratio = film.pixel_aspect_ratio
    spacing = (args.spacing, args.spacing * ratio) if args.spacing else film.spacing_mm
    needed = [*schema.facing.forward, *schema.facing.down] if schema.facing else []
    if absent := [name for name in needed if name not in film.landmarks]:
        raise LabelError(f"{args.labels}: lacks {absent[0]}, which tells the signs; label it")
    measurements = analyse(schema, points, spacing, pixel_aspect_ratio=ratio)
    if not measurements:
        raise LabelError(f"{args.labels}: too few landmarks for any measurement of {schema.name}")

    print(measurement_table(measurements, schema))
    warnings = spacing_warnings(schema, points, spacing) if spacing else [NO_SPACING]
    for warning in warnings:
        print(f"warning: {args.labels}: {warning}", file=sys.stderr)
    if args.json:
        values = [measurement.to_dict() for measurement in measurements]
        stored = dict(spacing_mm=spacing, measurements=values, warnings=warnings)
        write_atomically(args.json, RESULT_FORMAT.dumps(stored))
