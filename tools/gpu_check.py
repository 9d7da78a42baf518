#!/usr/bin/env python
"""Check the CUDA op against its PyTorch version, and time the paper's config on one GPU."""

import argparse
import sys

from mmengine import Config, DictAction

import cjl_mm.plugin  # noqa: F401
from cjl_mm.cli.arguments import count
from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.compat.cuda_op import TOLERANCE, prepare_cuda_op
from cjl_mm.compat.gpus import usable_gpus
from cjl_mm.engine import load_config
from cjl_mm.engine.gpu_check import attention_difference, time_training
from cjl_mm.exceptions import DeviceError
from cjl_mm.resources import CONFIGS_DIR

# One GPU takes the films, and the loaders, of the paper's three.
ONE_GPU = {"train_dataloader.batch_size": 3, "train_dataloader.num_workers": 6}


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("config", nargs="?", default=CONFIGS_DIR / "cjl_vitb_vgg19.py", help="default: the paper's")
    add("--steps", type=count, default=400, help="at each precision (default: %(default)s)")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="config overrides")
    add("--debug", action="store_true", help="show a traceback on an error")
    args = parser.parse_args()
    if args.steps < 2:
        parser.error("--steps must be at least 2, since the first half is not timed")
    return args


def check_op() -> bool:
    if not prepare_cuda_op():
        print("CUDA op: FAILED; the warning above says why")
        return False
    differences = {amp: attention_difference("cuda", amp) for amp in (False, True)}
    for amp, difference in differences.items():
        print(f"CUDA op, {precision(amp)}: differs from the PyTorch version by {difference:.1e}")
    agrees = all(difference <= TOLERANCE for difference in differences.values())
    print(f"CUDA op: {'passed' if agrees else 'FAILED'}, with a limit of {TOLERANCE:.0e}")
    return agrees


def check_training(cfg: Config, steps: int, amp: bool) -> bool:
    print(f"Training for {steps} steps, {precision(amp)}", flush=True)
    timing, epochs = time_training(cfg, steps, amp), cfg.train_cfg.max_epochs
    learns = timing.last_heatmap_loss < timing.first_heatmap_loss
    print(
        f"  {timing.films_per_second:.1f} films a second; "
        f"{timing.waiting_share:.0%} of the time is spent waiting for the loader\n"
        f"  peak memory {timing.peak_bytes / 2**30:.1f} GiB\n"
        f"  {epochs} epochs of {timing.films_per_epoch} films would take "
        f"{timing.hours(epochs):.2f} hours, without validation and checkpoints\n"
        f"  heatmap loss from {timing.first_heatmap_loss:.3g} to {timing.last_heatmap_loss:.3g}: "
        f"{'it learns' if learns else 'FAILED to learn'}"
    )
    return learns


def precision(amp: bool) -> str:
    return "with AMP" if amp else "without AMP"


def run(args: argparse.Namespace) -> int:
    if not usable_gpus():
        raise DeviceError("torch sees no GPU, so nothing was checked; run this where there is one")
    cfg = load_config(args.config, {**ONE_GPU, **(args.cfg_options or {})})
    passed = [check_op(), *(check_training(cfg, args.steps, amp) for amp in (False, True))]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    arguments = parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
