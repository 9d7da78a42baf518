"""The command ``cjl export``, which turns a checkpoint into a model folder."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("export", help="turn a trained model into a model folder")
    parser.add_argument("config", type=Path)
    parser.add_argument("checkpoint")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL_DIR")
    parser.add_argument(
        "--no-calibrate", action="store_true", help="need no films, and give no ellipses"
    )
    parser.add_argument("--int8", action="store_true", help="quantise the CNNs, for speed")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from cjl_mm.engine import load_config
    from cjl_mm.export import export

    manifest = export(
        load_config(args.config), args.checkpoint, args.out, not args.no_calibrate, args.int8
    )
    print(f"Wrote {manifest.name} to {args.out}. Use it with: cjl predict --model {args.out}")
    for name, value in manifest.provenance.get("cross_validation", {}).items():
        print(f"  cross-validated {name.replace('_', ' ')}: {value:.3f}")
