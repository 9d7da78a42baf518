"""The command ``cjl adapt``, which learns a clinic's convention from a few labelled films."""

import argparse
import sys
from pathlib import Path
from typing import Any

from cjl_mm.cli.arguments import add_model

_SAME_POINT = 0.01  # mm; results are rounded


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("adapt", help="learn a clinic's convention from a few films")
    add = parser.add_argument
    add("labels", type=Path, metavar="LABELS", help="a folder of films and labels, or a label file")
    add(
        "--out",
        type=Path,
        required=True,
        metavar="MODEL_DIR",
        help="a new folder, or one that this made before",
    )
    add_model(parser)
    add("--images", type=Path, metavar="DIR", help="the films, if they lie elsewhere")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from cjl_mm.inference import Detector, adapt
    from cjl_mm.io import attach_films, read_labels
    from cjl_mm.reporting import markdown_table

    detector = Detector(args.model)
    images = args.images or (args.labels.parent if args.labels.is_file() else args.labels)
    labelled = read_labels(args.labels, detector.schema)
    films = attach_films(labelled, images, report_gone=_leave_out)
    found = adapt(detector, films, args.out)

    errors = np.stack([found.before, found.after])
    groups = {name: errors[..., index] for index, name in enumerate(detector.schema.names)}
    rows = [
        [name, *(f"{np.nanmean(own):.2f}" for own in pair)]
        for name, pair in (groups | {"all": errors}).items()
        if np.isfinite(pair).any()
    ]
    print(f"Mean errors on {len(found.before)} films, in {found.unit}\n")
    print(markdown_table(["landmark", "before", "after, cross-validated"], rows), end="\n\n")
    if found.helps:
        print(f"The adapted model is in {args.out}. Give that to `cjl predict --model`.")
    else:
        print(f"Adapting would not help, so {args.out} holds the model unchanged.")
    if all(film.result for film in films) and np.nanmax(found.before) < _SAME_POINT:
        print("These labels are the model's own points; correct them in `cjl review` first.")


def _leave_out(fault: str) -> None:
    print(f"warning: left out {fault}", file=sys.stderr)
