"""Flags that several subcommands take."""

import argparse
import math


def add_spacing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--spacing", type=_spacing, metavar="MM", help="millimetres to a pixel")


def add_schema(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--schema", default="aariz29", help="a name or a file (default: %(default)s)"
    )


def count(text: str) -> int:
    """Read a whole number of at least 1."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _spacing(text: str) -> float:
    try:
        if 0 < (spacing := float(text)) < math.inf:
            return spacing
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a spacing; give millimetres, such as 0.1")
