#!/usr/bin/env python
"""Check the CUDA op against its PyTorch version, and time the paper's config on one GPU."""

import argparse
import json
import platform
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from mmengine import Config, DictAction

import cjl_mm.plugin
from cjl_mm.cli.arguments import count
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.compat.cuda_op import TOLERANCE, prepare_cuda_op
from cjl_mm.compat.gpus import usable_gpus
from cjl_mm.engine import gpu_check, load_config
from cjl_mm.exceptions import DeviceError
from cjl_mm.io import write_atomically
from cjl_mm.resources import CONFIGS_DIR

# One GPU takes the films, and the loaders, of the paper's three.
ONE_GPU = {"train_dataloader.batch_size": 3, "train_dataloader.num_workers": 6}
PUBLISHED_FILMS = 371  # the training films behind our figures, for a projection from warps


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("config", nargs="?", default=CONFIGS_DIR / "cjl_vitb_vgg19.py", help="default: the paper's")
    add("--steps", type=count, default=400, help="at each precision (default: %(default)s)")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="config overrides")
    add("--out", type=Path, default=Path("gpu-check.json"), help="default: %(default)s")
    add("--no-compile", action="store_true", help="do not try torch.compile, which takes minutes")
    add("--debug", action="store_true", help="show a traceback on an error")
    args = parser.parse_args()
    if args.steps < 2:
        parser.error("--steps must be at least 2, since the first half is not timed")
    return args


def check_op() -> dict[str, Any]:
    if not prepare_cuda_op():
        print("CUDA op: FAILED; the warning above says why")
        return dict(passed=False)
    difference, seconds = (
        gpu_check.attention_difference("cuda"),
        gpu_check.attention_seconds("cuda"),
    )
    passed = difference <= TOLERANCE
    print(
        f"CUDA op: {'passed' if passed else 'FAILED'}; it differs from the PyTorch version by "
        f"{difference:.1e}, and takes {1000 * seconds['op']:.1f} ms against "
        f"{1000 * seconds['pytorch']:.1f} ms"
    )
    return dict(passed=passed, difference=difference, seconds=seconds)


def check_training(name: str, cfg: Config, steps: int, amp: bool) -> dict[str, Any]:
    print(f"Training for {steps} steps, {name}", flush=True)
    timing, epochs = gpu_check.time_training(cfg, steps, amp), cfg.train_cfg.max_epochs
    if cfg.train_dataloader.dataset.type == "AtlasDataset":
        timing = replace(timing, films_per_epoch=PUBLISHED_FILMS)
    hours = timing.hours(epochs, cfg.default_hooks.checkpoint.get("minutes"))
    print(
        f"  {timing.films_per_second:.1f} films a second; "
        f"{timing.waiting_share:.0%} of the time is spent waiting for the loader\n"
        f"  peak memory {timing.peak_bytes / 2**30:.1f} GiB\n"
        f"  {epochs} epochs of {timing.films_per_epoch} films would take {hours:.2f} hours, "
        "with checkpoints and without validation\n"
        f"  heatmap loss from {timing.first_heatmap_loss:.3g} to {timing.last_heatmap_loss:.3g}: "
        f"{'it learns' if timing.learns else 'FAILED to learn'}"
    )
    return dict(asdict(timing), hours=hours, passed=timing.learns)


def try_compiling(cfg: Config, steps: int) -> dict[str, Any]:
    """Report on torch.compile, which no config relies on, so that its failure fails nothing."""
    cfg.compile = True
    try:
        return check_training("with --amp and torch.compile", cfg, steps, amp=True)
    except Exception as error:
        print(f"  torch.compile fails with {type(error).__name__}")
        return dict(error=type(error).__name__)


def run(args: argparse.Namespace) -> int:
    if not usable_gpus():
        raise DeviceError("torch sees no GPU, so nothing was checked; run this where there is one")
    cfg = load_config(args.config, {**ONE_GPU, **(args.cfg_options or {})})
    report: dict[str, Any] = dict(
        cjl_mm=cjl_mm.__version__,
        python=platform.python_version(),
        torch=str(torch.__version__),
        gpu=torch.cuda.get_device_name(),
        config=Path(args.config).name,
        trained_on=gpu_check.for_a_bare_machine(cfg),
    )
    checks = dict(
        op=check_op,
        without_amp=lambda: check_training("without --amp", cfg, args.steps, amp=False),
        with_amp=lambda: check_training("with --amp", cfg, args.steps, amp=True),
        compiled=lambda: {} if args.no_compile else try_compiling(cfg, args.steps),
    )
    for name, check in checks.items():  # a crash in one keeps the results of the others
        report[name] = check()
        write_atomically(args.out, json.dumps(report, indent=2) + "\n")
    print(f"The results are in {args.out}. It names no film and no path, so you can send it to us.")
    return 0 if all(report[name]["passed"] for name in checks if name != "compiled") else 1


if __name__ == "__main__":
    arguments = parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
