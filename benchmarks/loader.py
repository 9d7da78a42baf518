#!/usr/bin/env python
"""Measure how many training films one core prepares in a second."""

import argparse
import sys
import time

import cv2
import torch
from mmengine import DefaultScope

import cjl_mm.plugin  # noqa: F401  isort: skip
from mmpose.registry import DATASETS

from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.engine import load_config


def run(args: argparse.Namespace) -> None:
    # As in a loader's worker.
    cv2.setNumThreads(0)
    torch.set_num_threads(1)
    with DefaultScope.overwrite_default_scope("mmpose"):
        dataset = DATASETS.build(load_config(args.config).train_dataloader.dataset)
    for name in ("first epoch, which decodes each film", "later epochs"):
        start = time.process_time()
        for index in range(len(dataset)):
            dataset[index]
        print(f"{name}: {len(dataset) / (time.process_time() - start):.1f} films a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a config file")
    parser.add_argument("--debug", action="store_true", help="show a traceback on an error")
    arguments = parser.parse_args()
    sys.exit(run_reporting_errors(lambda: run(arguments), arguments.debug))
