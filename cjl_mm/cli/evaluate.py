"""The command ``cjl evaluate``, which scores results against labels."""

import argparse
import sys
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import add_schema, require_free_for_figures


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="score predictions against labels")
    add = parser.add_argument
    add(
        "--predictions",
        type=Path,
        required=True,
        metavar="DIR",
        help="results of cjl predict, a run of a benchmark, or a second set of labels",
    )
    add("--labels", type=Path, required=True, metavar="DIR", help="a data set, or label files")
    add("--json", type=Path, metavar="FILE", help="also write the figures here")
    add(
        "--plots",
        type=Path,
        metavar="FILE.pdf",
        help="draw a Bland–Altman plot of each measurement",
    )
    add_schema(parser)
    add("--without", nargs="+", default=[], metavar="LANDMARK", help="leave these out")
    parser.set_defaults(run=run, refuse_call=parser.error)


def run(args: argparse.Namespace) -> int:
    from cjl_mm.anatomy import load_schema
    from cjl_mm.io import RESULT_FORMAT, write_atomically
    from cjl_mm.reporting import agreement_table, evaluate, score_tables, write_bland_altman
    from cjl_mm.scoring import flatten

    require_free_for_figures(args.json)
    if args.plots and args.plots.suffix.lower() != ".pdf":
        args.refuse_call("argument --plots: give a file that ends in .pdf")
    schema = load_schema(args.schema)
    left_out = schema.indices(args.without)
    names = [name for index, name in enumerate(schema.names) if index not in left_out]
    evaluation = evaluate(args.predictions, args.labels, schema, names)

    # The files come first, because a reader such as `head` may cut the printing short.
    figures = flatten(evaluation.scores)
    groups = {"": evaluation.agreement}
    groups |= {f"device/{device}/": own for device, own in evaluation.agreement_by_device.items()}
    for prefix, agreement in groups.items():
        for name, own in agreement.items():
            figures |= {f"{prefix}measurement/{name}/{key}": value for key, value in own.items()}
    for device, coverage in evaluation.coverage.items():
        figures[f"device/{device}/coverage"] = coverage
    if args.json:
        write_atomically(args.json, RESULT_FORMAT.dumps(figures))
    if args.plots:
        write_bland_altman(args.plots, evaluation.pairs, schema)

    print(score_tables(evaluation.scores), end="\n\n")
    for device, agreement in evaluation.agreement_by_device.items():
        if agreement:
            title = f"{device}: predictions less labels, with mm at the stated spacing"
            print(title, agreement_table(agreement, schema), sep="\n\n", end="\n\n")
    for device, coverage in evaluation.coverage.items():
        print(f"{device}: {coverage:.1f} % of the references lie inside their 90 % ellipse")
    for line in evaluation.warnings:
        print(f"warning: {line}", file=sys.stderr)
    for line in evaluation.skipped:
        print(f"error: {line}", file=sys.stderr)
    return 1 if evaluation.skipped else 0
