"""The command ``cjl predict``, which finds landmarks on films."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import add_spacing


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("predict", help="find landmarks and measurements on films")
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="films, or folders of them")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--model", type=Path, metavar="DIR", help="a model folder (default: the shipped model)")
    add_spacing(parser, or_table=True)
    add(
        "--device", default="cpu", help="cpu (default), cuda, cuda:N, or torch for torch on the CPU"
    )
    add(
        "--formats",
        type=_formats,
        default="json,csv,png",
        help="of json,csv,png,pdf,labelme,svg (default: %(default)s)",
    )
    add(
        "--force",
        action="store_true",
        help="go on with images that do not look like a lateral cephalogram",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from cjl_mm.inference import Detector, predict_files
    from cjl_mm.io import SpacingTable

    spacing = SpacingTable(args.spacing) if isinstance(args.spacing, Path) else args.spacing
    detector = Detector(args.model, args.device)
    with _exiting_when_terminated():
        done, refused = predict_files(
            detector, args.paths, args.out, args.formats, spacing, args.force
        )
    print(f"{done} done, {refused} refused. Results are in {args.out}")
    return 1 if refused else 0


@contextmanager
def _exiting_when_terminated() -> Iterator[None]:
    """Turn SIGTERM into an orderly exit, which still writes the tables."""
    if threading.current_thread() is not threading.main_thread():  # only that one may ask
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _formats(text: str) -> set[str]:
    from cjl_mm.reporting import FORMATS

    formats = {word.strip().lower() for word in text.split(",")}
    if not formats <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"{text!r}: choose from {','.join(FORMATS)}")
    return formats
