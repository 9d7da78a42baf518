"""The commands for labelled data sets: ``data fetch``, ``data check`` and ``init``."""

import argparse
from pathlib import Path
from shlex import quote
from typing import Any

from cjl_mm.cli.arguments import add_schema


def add_data(commands: Any) -> None:
    actions = commands.add_parser("data", help="get and check data sets").add_subparsers(
        required=True, metavar="ACTION"
    )
    fetch = actions.add_parser("fetch", help="download a public data set; resumes if cut short")
    fetch.add_argument("name", choices=["aariz"])
    fetch.add_argument("--root", type=Path, help="where data sets lie (default: $CJL_DATA or data)")
    fetch.add_argument("--url", help="a mirror of the official archive")
    fetch.set_defaults(run=run_fetch)

    check = actions.add_parser("check", help="list the faults of a folder of films and labels")
    check.add_argument("folder", type=Path, metavar="DIR")
    add_schema(check)
    check.set_defaults(run=run_check)


def run_check(args: argparse.Namespace) -> int:
    from cjl_mm.anatomy import load_schema
    from cjl_mm.io import check_folder

    films, faults = check_folder(args.folder, load_schema(args.schema))
    print(*faults, f"{films} labelled films, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


def run_fetch(args: argparse.Namespace) -> None:
    from dataclasses import replace

    from cjl_mm.io import default_data_root, download

    archive = replace(download.AARIZ, url=args.url or download.AARIZ.url)
    folder = download.fetch_aariz(args.root or default_data_root(), archive)
    print(
        f"Aariz is in {folder}. It is by Khalid et al., Scientific Data 12:1336 (2025), CC BY 4.0."
    )


def add_init(commands: Any) -> None:
    parser = commands.add_parser("init", help="plan a model for the labels of any anatomy")
    add = parser.add_argument
    add("labels", type=Path, metavar="LABELS", help="a label file, or a folder of them")
    add("--out", type=Path, required=True, metavar="DIR", help="gets a schema and a config")
    add("--images", type=Path, metavar="DIR", help="the films, if they lie elsewhere")
    parser.set_defaults(run=run_init)


def run_init(args: argparse.Namespace) -> None:
    from cjl_mm.planning import plan_training, write_project

    write_project(plan := plan_training(args.labels, args.images), out := args.out)
    print(*(f"- {reason}" for reason in plan.reasons()), sep="\n")
    print(f"\nCheck {out / 'mean_shape.png'}, and then run:")
    print(f"  cjl train {quote(str(out / 'config.py'))} --amp")
    checkpoint = out / "run" / f"epoch_{plan.epochs}.pth"
    print(f"  cjl export {quote(str(checkpoint))} --out {quote(str(out / 'model'))}")
