#!/usr/bin/env python
"""Time a model folder on one film beside two yardsticks, and time whole batches.

A batch is timed as a whole command, with the program's start, and its peak memory is given too.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import timm
import torch
from distinct_films import write_distinct_films
from usage import usage_of

from cjl_mm import Detector
from cjl_mm.reporting import markdown_table
from cjl_mm.resources import DEFAULT_MODEL_DIR


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def compare(
    name: str, ours: Callable[[], object], yardstick: Callable[[], object], rounds: int
) -> list[str]:
    """Time the two in turns, so that a busy machine slows both. The first round warms up."""
    seconds: tuple[list[float], list[float]] = [], []
    for _ in range(rounds + 1):
        for job, times in zip((ours, yardstick), seconds, strict=True):
            times.append(seconds_of(job))
    first, second = (statistics.median(times[1:]) for times in seconds)
    return [name, f"{first:.3f}", f"{second:.3f}", f"{first / second:.2f}", f"{second / first:.1f}"]


def run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path, help="for the documented figures, a 1935×2400 JPEG")
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL_DIR)
    parser.add_argument("--batches", type=int, nargs="*", default=[100], metavar="FILMS")
    args = parser.parse_args()

    # Let the first round keep its bytecode: compiling torch at every import would flatter us.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    detector = Detector(args.model)
    hrnet = timm.create_model("hrnet_w32", features_only=True).eval().requires_grad_(False)
    image = torch.randn(1, 3, 512, 512)
    with tempfile.TemporaryDirectory() as scratch:
        predict = [Path(sys.executable).with_name("cjl"), "predict", "--model", args.model, "--out"]
        rows = [
            compare(
                "warm film; HRNet-W32 at 512²",
                lambda: detector(args.film),
                lambda: hrnet(image),
                15,
            ),
            compare(
                "cjl predict; import torch, timm",
                # A new folder each time, because a film that has its result is skipped.
                lambda: run(*predict, tempfile.mkdtemp(dir=scratch), args.film),
                lambda: run(sys.executable, "-c", "import torch, timm"),
                3,
            ),
        ]
        header = ["job; yardstick", "job s", "yardstick s", "ratio", "times as fast"]
        print(markdown_table(header, rows), flush=True)

        for count in args.batches:
            folder = write_distinct_films(args.film, Path(scratch, str(count)), count)
            for formats in ("json,csv,png", "json"):
                passes = [seconds_of(lambda: hrnet(image)) for _ in range(5)]
                usage = usage_of(
                    *predict, tempfile.mkdtemp(dir=scratch), folder, "--formats", formats
                )
                passes += [seconds_of(lambda: hrnet(image)) for _ in range(5)]
                each, cores = usage.seconds / count, usage.cpu_seconds / usage.seconds
                print(
                    f"{count} films as {formats}: {each:.3f} s a film, or "
                    f"{statistics.median(passes) / each:.1f} times the speed of HRNet-W32; "
                    f"{cores:.1f} cores busy, {usage.peak_megabytes:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
