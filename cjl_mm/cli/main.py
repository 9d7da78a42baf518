"""Entry point of ``cjl``."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from cjl_mm import __version__
from cjl_mm.cli import data, predicting, studies, training
from cjl_mm.cli.failure import run_reporting_errors

# Each function adds a subcommand, whose ``run`` does the work. Slow imports wait until ``run`` is
# called, so that --help answers at once and the light package needs no torch.
COMMANDS = (
    predicting.add_predict,
    predicting.add_review,
    predicting.add_report,
    studies.add_measure,
    studies.add_compare,
    studies.add_evaluate,
    studies.add_adapt,
    data.add_data,
    data.add_init,
    training.add_train,
    training.add_test,
    training.add_benchmark,
    training.add_export,
    training.add_demo,
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cjl",
        description="Find cephalometric landmarks on lateral skull X-rays (films), measure them, "
        "and train models for any anatomy. Research software, not a medical device.",
        epilog="`cjl COMMAND --help` explains a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument("--debug", action="store_true", help="show a traceback on an error")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add_command in COMMANDS:
        add_command(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 if all was done and 1 if some input was refused. A wrong call exits with 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ° or a film's name
    parser = build_parser()
    # Parsed in two passes so that --debug may stand after a subcommand too.
    args, rest = parser.parse_known_args(argv)
    if unknown := [word for word in rest if word != "--debug"]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.debug |= bool(rest)
    args.words = list(sys.argv[1:] if argv is None else argv)  # for processes that it may start
    try:
        status = run_reporting_errors(lambda: args.run(args), debug=args.debug)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's exit complains
        return 141
    return status
