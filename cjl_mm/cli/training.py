"""The commands that need the full install, as they train or read checkpoints."""

import argparse
from pathlib import Path
from typing import Any


def add_export(commands: Any) -> None:
    parser = commands.add_parser("export", help="turn a trained model into a model folder")
    parser.add_argument("config", type=Path)
    parser.add_argument("checkpoint")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL_DIR")
    parser.add_argument(
        "--no-calibrate", action="store_true", help="need no films, and give no ellipses"
    )
    parser.add_argument("--int8", action="store_true", help="quantise the CNNs, for speed")
    parser.set_defaults(run=run_export)


def run_export(args: argparse.Namespace) -> None:
    from cjl_mm.engine import load_config
    from cjl_mm.export import export

    manifest = export(
        load_config(args.config), args.checkpoint, args.out, not args.no_calibrate, args.int8
    )
    print(f"Wrote {manifest.name} to {args.out}. Use it with: cjl predict --model {args.out}")
    for name, value in manifest.provenance.get("cross_validation", {}).items():
        print(f"  cross-validated {name.replace('_', ' ')}: {value:.3f}")


def add_demo(commands: Any) -> None:
    parser = commands.add_parser("demo", help="train, test and draw a tiny model, with no download")
    parser.add_argument("--out", type=Path, default=Path("demo"), help="default: demo")
    parser.set_defaults(run=run_demo)


def run_demo(args: argparse.Namespace) -> None:
    from cjl_mm.engine import launch
    from cjl_mm.inference import Detector, predict_files
    from cjl_mm.io import load_atlas
    from cjl_mm.resources import CONFIGS_DIR

    config, work_dir = CONFIGS_DIR / "cjl_demo.py", args.out / "training"
    print("Training a tiny CJL on warps of the atlas, an average film. This takes a minute or two.")
    launch.train(launch.load_config(config, work_dir=work_dir), progress=True)

    cfg = launch.load_config(config, dict(log_level="ERROR"), work_dir)
    launch.enable_overlays(cfg, args.out / "overlays")
    checkpoint = work_dir / f"epoch_{cfg.train_cfg.max_epochs}.pth"
    metrics = launch.test(cfg, checkpoint, args.out / "metrics.json")
    print(f"\nIts mean error on new warps is {metrics['MRE']:.2f} mm; see {args.out / 'overlays'}")

    atlas, results = load_atlas(), args.out / "shipped"
    spacing = atlas.spacing_mm[0] if atlas.spacing_mm else None
    predict_files(Detector(), [atlas.path], results, ("json", "csv", "png", "pdf"), spacing)
    print(f"The default model's analysis of the atlas is in {results}")
