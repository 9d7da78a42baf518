"""The commands for labelled data sets: ``data fetch``, ``data check`` and ``init``."""

import argparse
from importlib.util import find_spec
from pathlib import Path
from shlex import quote
from typing import Any

from cjl_mm.cli.arguments import add_schema, count
from cjl_mm.cli.training import load_plugin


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
    _add_labels(check)
    add_schema(check, None, "aariz29 for skulls, and else the labels' own landmarks")
    check.set_defaults(run=run_check)


def run_check(args: argparse.Namespace) -> int:
    from cjl_mm.anatomy import load_schema
    from cjl_mm.io import check_folder
    from cjl_mm.io.labels.own_schema import schema_of_labels

    schema = load_schema(args.schema) if args.schema else schema_of_labels(args.labels, args.images)
    films, faults = check_folder(args.labels, schema, args.images)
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
    _add_labels(parser)
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the plan's files")
    add("--model", metavar="NAME", help="a built-in config, such as cjl_hrnet (default: a CJL)")
    add(
        "--minutes",
        type=count,
        metavar="N",
        help="choose the epochs so that training takes this long",
    )
    add("--trust-labels", action="store_true", help="go on even if the label check fails")
    parser.set_defaults(run=run_init)


def run_init(args: argparse.Namespace) -> None:
    from cjl_mm.planning import plan_training, write_project

    plan = plan_training(args.labels, args.images, args.model, args.trust_labels, _has_a_gpu())
    out = args.out
    if args.minutes:
        load_plugin()
        from cjl_mm.engine.budget import fit_to_minutes

        plan = fit_to_minutes(plan, args.minutes, out)
    write_project(plan, out)
    print(*(f"- {reason}" for reason in plan.reasons()), sep="\n")
    print(f"\nCheck {out / 'mean_shape.png'}, and then run:")
    print(f"  cjl train {quote(str(out / 'config.py'))} --amp")
    checkpoint = quote(str(out / "run" / f"epoch_{plan.epochs}.pth"))
    print(f"  cjl test {checkpoint}")
    if plan.has_our_head:
        print(f"  cjl export {checkpoint} --out {quote(str(out / 'model'))}")
    print("To compare it with other models on your films:")
    print(f"  cjl benchmark {quote(str(out / 'suite.py'))} --out {quote(str(out / 'suite'))} --amp")


def _has_a_gpu() -> bool:
    if not find_spec("torch"):  # the light package can plan, though it cannot train
        return False
    import torch

    return torch.cuda.is_available()


def _add_labels(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", type=Path, metavar="LABELS", help="a label file, or a folder of them")
    add("--images", type=Path, metavar="DIR", help="the films' folder, if they are not with LABELS")
