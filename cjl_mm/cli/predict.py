"""The command ``cjl predict``, which finds landmarks on films."""

import argparse
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import add_spacing


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("predict", help="find landmarks and measurements on films")
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="films, or folders of them")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--model", type=Path, metavar="DIR", help="a model folder (default: the shipped model)")
    add_spacing(parser)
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

    detector = Detector(args.model, args.device)
    done, refused = predict_files(
        detector, args.paths, args.out, args.formats, args.spacing, args.force
    )
    print(f"{done} done, {refused} refused. Results are in {args.out}")
    return 1 if refused else 0


def _formats(text: str) -> set[str]:
    from cjl_mm.reporting import FORMATS

    formats = {word.strip().lower() for word in text.split(",")}
    if not formats <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"{text!r}: choose from {','.join(FORMATS)}")
    return formats
