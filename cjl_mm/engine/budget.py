"""Choose a plan's epochs for a given time, from a few timed steps on this machine."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import torch
from mmengine import Config, DefaultScope, MMLogger
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper
from mmpose.registry import DATASETS, MODELS

from cjl_mm.engine.configs import blaming_the_config
from cjl_mm.engine.devices import enable_amp, use_tensor_cores
from cjl_mm.engine.launch import load_config
from cjl_mm.exceptions import ConfigError
from cjl_mm.planning import Plan
from cjl_mm.planning.project import CONFIG_FILE, project_files

_TIMED_STEPS = 3
_MOST_EPOCHS = 2000  # however few the films and however long the time


@dataclass(frozen=True)
class Timings:
    """The seconds that the parts of a run take."""

    start: float
    step: float
    steps_per_epoch: int
    checkpoint: float
    validation: float

    def minutes_of(self, plan: Plan) -> float:
        """Return how long a plan trains."""
        epoch = self.step * self.steps_per_epoch + self.checkpoint
        validations = -(-plan.epochs // plan.validation_interval)
        return (self.start + plan.epochs * epoch + validations * self.validation) / 60


def fit_to_minutes(plan: Plan, minutes: float, out: Path | None = None) -> Plan:
    """Return the plan with as many epochs as ``cjl train --amp`` finishes in that time.

    Timings vary. So if ``out`` holds this plan for the same minutes already, its epochs stand.
    """
    plan = replace(plan, minutes=minutes)
    if out and (earlier := _as_planned_before(plan, out)):
        return earlier
    with TemporaryDirectory() as folder:
        for name, content in project_files(plan, Path(folder).resolve()).items():
            Path(folder, name).write_bytes(content)
        timings = time_training(load_config(Path(folder, CONFIG_FILE)))
    return longest_within(plan, timings, minutes)


def longest_within(plan: Plan, timings: Timings, minutes: float) -> Plan:
    """Return the plan with the most epochs that fit in the time."""
    plans = [replace(plan, epochs=epochs) for epochs in range(1, _MOST_EPOCHS + 1)]
    if not (fitting := [each for each in plans if timings.minutes_of(each) <= minutes]):
        raise ConfigError(
            f"{plan.labels}: one epoch takes about {timings.minutes_of(plans[0]):.1f} minutes "
            "here; give more --minutes, or a smaller --model"
        )
    return fitting[-1]


def time_training(cfg: Config) -> Timings:
    """Time a config's steps on random weights, so that nothing is downloaded."""
    began = perf_counter()
    with (
        _quietly(),
        blaming_the_config("the planned model cannot be timed"),
        DefaultScope.overwrite_default_scope("mmpose"),
    ):
        enable_amp(cfg)
        use_tensor_cores(cfg)
        model = MODELS.build(cfg.model).to("cuda" if torch.cuda.is_available() else "cpu")
        optimiser = build_optim_wrapper(model, cfg.optim_wrapper)
        loader = cfg.train_dataloader
        training, validation = (DATASETS.build(it.dataset) for it in (loader, cfg.val_dataloader))

        def load_batch() -> dict[str, Any]:
            return pseudo_collate([training[it % len(training)] for it in range(loader.batch_size)])

        reading = _seconds(load_batch) / loader.batch_size  # later epochs find the film in memory
        train_step = partial(model.train_step, load_batch(), optimiser)
        train_step()  # the first one allocates memory and chooses kernels
        start = perf_counter() - began + reading * len(training)
        computing = median(_seconds(train_step) for _ in range(_TIMED_STEPS))
        loading = median(_seconds(load_batch) for _ in range(_TIMED_STEPS))
        with torch.no_grad():
            scoring = _seconds(lambda: model.eval().val_step(pseudo_collate([validation[0]])))

    with TemporaryDirectory() as folder:
        state = model.state_dict(), optimiser.state_dict()
        saving = _seconds(partial(torch.save, state, Path(folder, "checkpoint.pth")))
    workers = loader.get("num_workers", 0)
    return Timings(
        start=start,
        step=max(computing, loading / workers) if workers else computing + loading,
        steps_per_epoch=-(-len(training) // loader.batch_size),
        checkpoint=saving,
        validation=scoring * len(validation),
    )


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back the warnings and the log, which the real run will print."""
    logger = MMLogger.get_current_instance()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)


def _seconds(job: Callable[[], object]) -> float:
    began = perf_counter()
    job()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return perf_counter() - began


def _as_planned_before(plan: Plan, out: Path) -> Plan | None:
    written = path.read_bytes() if (path := out / CONFIG_FILE).is_file() else b""
    if stated := re.search(rb"max_epochs=([1-9]\d*)", written):
        earlier = replace(plan, epochs=int(stated[1]))
        if project_files(earlier, out)[CONFIG_FILE] == written:
            return earlier
    return None
