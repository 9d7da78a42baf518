"""The command ``cjl compare``, which superimposes two films of one patient."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cjl_mm.cli.arguments import add_model, add_schema, add_spacing, spacing_from

if TYPE_CHECKING:
    from cjl_mm.anatomy import Schema
    from cjl_mm.io import Result

_LABEL_SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".tps")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("compare", help="superimpose two films of one patient")
    add = parser.add_argument
    add("before", type=Path, metavar="BEFORE", help="a film, its result, or its label file")
    add("after", type=Path, metavar="AFTER", help="likewise")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--on", default="cranial-base", help="cranial-base (default), maxilla or mandible")
    add_model(parser)
    add_spacing(parser, or_table=True)
    add_schema(parser)
    parser.set_defaults(run=run, refuse_call=parser.error)


def run(args: argparse.Namespace) -> None:
    from cjl_mm.anatomy import load_schema
    from cjl_mm.findings import superimpose
    from cjl_mm.reporting import change_table, write_comparison

    schema = load_schema(args.schema)
    if args.on not in (ways := [way.name for way in schema.registrations]):
        args.refuse_call(
            f"argument --on: {schema.name} has {', '.join(ways) or 'no registrations'}"
        )
    before, after = (_result(path, schema, args) for path in (args.before, args.after))
    laid = superimpose(before, after, schema, args.on)
    write_comparison(args.out, laid, schema)
    print(change_table(laid, schema), f"The superimposition is in {args.out}", sep="\n\n")
    for warning in laid.warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _result(path: Path, schema: "Schema", args: argparse.Namespace) -> "Result":
    from cjl_mm.findings import analyse_labels, refreshed, spacing_of, tracer_for
    from cjl_mm.inference import Detector
    from cjl_mm.io import attach_films, read_film, read_one_film
    from cjl_mm.io.labels.records import read_record

    if path.suffix.lower() not in _LABEL_SUFFIXES:
        return Detector(args.model)(path, spacing_of(path, spacing_from(args)))
    labels, tracer = read_one_film(path, schema), tracer_for(None, schema)
    if labels.result and not args.spacing:
        # A result is traced already, so its film is needed only if its points have changed.
        found = attach_films([labels], path.parent, report=lambda _: None)
        film = (lambda: read_film(found[0].path)) if found else (lambda: None)
        return refreshed(read_record(path, schema), schema, tracer, film)
    (labels,) = attach_films([labels], path.parent)
    return analyse_labels(labels, read_film(labels.path), schema, tracer, spacing_from(args))
