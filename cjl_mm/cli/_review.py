"""The command ``cjl review``, which serves a page for correcting a batch."""

import argparse
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import (
    add_force,
    add_model,
    add_norms,
    add_schema,
    add_spacing,
    detector_from,
    spacing_from,
)
from cjl_mm.cli.failure import exiting_when_terminated


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("review", help="correct and calibrate films in the browser")
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="FILMS", help="films, or folders of them")
    add(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="their results; any that it lacks are predicted",
    )
    add_model(parser)
    add("--port", type=_port, default=0, metavar="P", help="default: any that is free")
    add("--no-browser", action="store_true", help="only print the page's address")
    add_spacing(parser, or_table=True)
    add_schema(parser, default=None)
    add_norms(parser)
    add_force(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from cjl_mm.review import ReviewServer, open_review

    with (
        exiting_when_terminated(),
        open_review(
            detector_from(args), args.paths, args.out, spacing_from(args), args.force
        ) as session,
        ReviewServer(session, args.port) as server,
    ):
        print(f"Review {len(session)} films at {server.address}")
        print("Every change is saved at once. Press Ctrl+C here to finish.", flush=True)
        if not args.no_browser:
            webbrowser.open(server.address)
        with suppress(KeyboardInterrupt):
            server.serve()
    return 1 if session.refused else 0


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; give a number up to 65535")
    return int(text)
