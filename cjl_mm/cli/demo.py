"""The command ``cjl demo``, which trains a tiny model and runs the default one."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("demo", help="train, test and draw a tiny model, with no download")
    parser.add_argument("--out", type=Path, default=Path("demo"), help="default: demo")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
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
