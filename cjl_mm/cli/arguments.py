"""Flags that several subcommands take."""

import argparse
import math
from pathlib import Path


def add_spacing(parser: argparse.ArgumentParser, or_table: bool = False) -> None:
    parser.add_argument(
        "--spacing",
        type=_spacing_or_table if or_table else _spacing,
        metavar="MM" + "|FILE.csv" * or_table,
        help="millimetres to a pixel" + ", or a table of them for each film" * or_table,
    )


def add_schema(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--schema", default="aariz29", help="a name or a file (default: %(default)s)"
    )


def count(text: str) -> int:
    """Read a whole number of at least 1."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _spacing_or_table(text: str) -> float | Path:
    is_table = Path(text).suffix.lower() in (".csv", ".tsv", ".txt")
    return Path(text) if is_table else _spacing(text)


def _spacing(text: str) -> float:
    try:
        if 0 < (spacing := float(text.replace(",", "."))) < math.inf:
            return spacing
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a spacing; give millimetres, such as 0.1")
