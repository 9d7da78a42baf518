"""``cjl data``"""

import argparse
from pathlib import Path
from typing import Any


def add_parser(commands: Any) -> None:
    actions = commands.add_parser("data", help="get data sets").add_subparsers(
        required=True, metavar="ACTION"
    )
    fetch = actions.add_parser("fetch", help="download a public data set; resumes if cut short")
    fetch.add_argument("name", choices=["aariz"])
    fetch.add_argument("--root", type=Path, help="where data sets lie (default: $CJL_DATA or data)")
    fetch.add_argument("--url", help="a mirror of the official archive")
    fetch.set_defaults(run=run_fetch)


def run_fetch(args: argparse.Namespace) -> None:
    from dataclasses import replace

    from cjl_mm.io import download
    from cjl_mm.io.labels.official import default_data_root

    archive = replace(download.AARIZ, url=args.url or download.AARIZ.url)
    folder = download.fetch_aariz(args.root or default_data_root(), archive)
    print(
        f"Aariz is in {folder}. It is by Khalid et al., Scientific Data 12:1336 (2025), CC BY 4.0."
    )
