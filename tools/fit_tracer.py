#!/usr/bin/env python
"""Learn what a schema's outlines look like from labelled films, and write a tracer's file."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from cjl_mm.anatomy import Tracer, load_schema
from cjl_mm.cli.arguments import add_schema
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.exceptions import SchemaError
from cjl_mm.io import attach_films, read_film, read_labels, write_tracer


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("labels", type=Path, help="a folder of films and labels, with square pixels")
    add("--out", type=Path, required=True, metavar="FILE", help="such as MODEL_DIR/tracer.json")
    add("--credit", default="", help="says in the file whose films and labels these are")
    add_schema(parser)
    add("--debug", action="store_true", help="show a traceback on an error")
    return parser.parse_args()


def run(args: argparse.Namespace) -> None:
    schema = load_schema(args.schema)
    if not schema.outlines:
        raise SchemaError(f"{args.schema}: has no outlines; see docs/reference/measurements.md")
    films = attach_films(read_labels(args.labels, schema), args.labels)
    pairs = ((read_film(it.path).pixels, it.points(schema)) for it in tqdm(films, disable=None))
    write_tracer(args.out, Tracer.fit(schema, pairs), args.credit)


if __name__ == "__main__":
    arguments = parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
