"""The command ``cjl data``, which downloads and checks data sets."""

import argparse
from pathlib import Path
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
