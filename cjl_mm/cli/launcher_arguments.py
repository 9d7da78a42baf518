"""The flags that ``tools/train.py`` and ``tools/test.py`` share with MMPose's scripts."""

import argparse

from mmengine import Config, DictAction

from cjl_mm.cli.arguments import count
from cjl_mm.engine import enable_overlays, load_config


def launcher_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("config", help="a config file")
    add("--work-dir", help="for logs and checkpoints (default: work_dirs/CONFIG)")
    add(
        "--input-size", type=count, nargs=2, metavar=("W", "H"), help="resize views, codecs and ViT"
    )
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="config overrides")
    add("--show-dir", help="write overlays here: reference green, prediction red")
    add("--show", action="store_true", help="show the overlays in a window")
    add("--interval", type=int, default=1, help="draw every Nth film")
    add("--wait-time", type=float, default=1, help="seconds to show each overlay")
    add("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    add("--local-rank", "--local_rank", type=int, help=argparse.SUPPRESS)
    add("--debug", action="store_true", help="show a traceback on an error")
    return parser


def config_from(args: argparse.Namespace) -> Config:
    cfg = load_config(args.config, args.cfg_options, args.work_dir, args.launcher)
    if args.show or args.show_dir:
        settings = dict(show=args.show, interval=args.interval, wait_time=args.wait_time)
        enable_overlays(cfg, args.show_dir, **settings)
    return cfg
