"""From a suite's rows to runs, fold by fold. Every choice is made on validation films."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from cjl_mm.benchmark.predictions import DatasetCache
from cjl_mm.benchmark.recipes import Recipe, shared_options
from cjl_mm.benchmark.runs import Launcher, Run
from cjl_mm.benchmark.suite import Row, Suite, slug
from cjl_mm.datasets import (
    LEAVE_ONE_DEVICE_OUT,
    ON_TARGETS,
    PROTOCOLS,
    UNLABELLED,
    load_protocol,
    name_and_variants,
    select_films,
    without,
)
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import default_data_root

_RATE = "optim_wrapper.optimizer.lr"


@dataclass(frozen=True)
class Planner:
    """Plan the runs of one protocol under ``folder``, training whatever a choice must compare."""

    suite: Suite
    protocol: str
    folder: Path
    launcher: Launcher
    labels: DatasetCache = field(default_factory=DatasetCache, compare=False)

    def run(self, row: Row, seed: int) -> Run:
        """Return a row's run for one seed, with its learning rate and first stage chosen."""
        folder = self.folder / slug(row.name) / f"seed-{seed}"
        if row.weights_of:
            return self.run(self.suite.row(row.weights_of), seed).retested(
                row.name, folder, row.test_steps
            )
        first_stage = None
        if row.after:
            first_stage = self._best([self.run(self.suite.row(name), seed) for name in row.after])
        recipe = self._recipe(row, first_stage.recipe if first_stage else None, row.epochs, seed)
        trials: tuple[Run, ...] = ()
        # Without validation films the config's own rate stands.
        if row.learning_rates and self.labels.protocol(self.protocol).can_validate:
            trials = tuple(self._trial(row, rate) for rate in row.learning_rates)
            recipe = recipe.with_options({_RATE: self._best(trials).learning_rate})
        cfg = recipe.load()
        return Run(row.name, folder, recipe, cfg, self.launcher, first_stage, trials, self.labels)

    def preview(self, row: Row, seed: int) -> Recipe:
        """Return a row's recipe without training: no rate is tuned, and ``after[0]`` is used."""
        row = replace(self.suite.row(row.weights_of) if row.weights_of else row, teacher=None)
        first_stage = self.preview(self.suite.row(row.after[0]), seed) if row.after else None
        return self._recipe(row, first_stage, row.epochs, seed)

    @cached_property
    def _shared_options(self) -> dict[str, dict[str, Any]]:
        return shared_options(self.suite)

    def _trial(self, row: Row, rate: float) -> Run:
        recipe = self._recipe(row, None, row.trial_epochs or self.suite.trial_epochs, seed=0)
        recipe = recipe.with_options({_RATE: rate})
        folder = self.folder / slug(row.name) / f"trial-{rate:g}"
        return Run(row.name, folder, recipe, recipe.load(), self.launcher, labels=self.labels)

    def _recipe(
        self, row: Row, first_stage: Recipe | None, epochs: int | None, seed: int
    ) -> Recipe:
        if first_stage:  # it passes on the suite's options
            recipe = Recipe(row.config, first_stage)
        else:
            recipe = Recipe.of(row).with_options(self._shared_options[row.name])
        loaders = (f"{split}_dataloader" for split in ("train", "val", "test"))
        conditions = {
            **{f"{loader}.dataset.protocol": self.protocol for loader in loaders},
            "train_cfg.max_epochs": epochs or self.suite.epochs,
            "randomness.seed": seed,
            "default_hooks.checkpoint.max_keep_ckpts": 1,
        }
        if schema := self.labels.protocol(self.protocol).schema:
            recipe = replace(recipe, options={"schema": schema, **recipe.options})
        if row.teacher:
            labels = str(self._taught_by(row.teacher, seed))
            conditions["train_dataloader.dataset.pseudo_labels"] = labels
        return recipe.with_options({**(row.options or {}), **conditions})

    def _taught_by(self, teacher: str, seed: int) -> Path:
        """Return the predictions of a teacher, which trains without this protocol's variant."""
        protocol = self.protocol.rpartition(":")[0]
        planner = replace(
            self, protocol=protocol, folder=self.folder.parent / folder_name(protocol)
        )
        (run := planner.run(self.suite.row(teacher), seed)).films("test")
        return run.predictions_path("test")

    def _best(self, runs: Sequence[Run]) -> Run:
        if len(runs) == 1:
            return runs[0]
        if not self.labels.protocol(self.protocol).can_validate:
            raise ConfigError(f"{self.protocol} has no films to choose on; name one row in `after`")
        return min(runs, key=Run.validation_error)


def folds_of(protocol: str, split: str) -> list[str]:
    """Return the protocols to train, reading labels so that missing data stops all at once."""
    name, variants = name_and_variants(protocol)
    if name == LEAVE_ONE_DEVICE_OUT:
        names = [without(device) for device in _present_sources("all-devices")]
    else:
        names = [name]
    choices = [_expanded(variant, name) for variant in variants]
    folds = [":".join(parts) for parts in product(names, *choices)]
    if split == "val" and not all(load_protocol(fold).can_validate for fold in folds):
        raise ConfigError(f"{protocol} has no validation films; use another protocol")
    for role in ("train", split):
        select_films(default_data_root(), folds[0], role)
    return folds


def folder_name(protocol: str) -> str:
    """Name a fold's folder, without the path of any protocol file."""
    name, variants = name_and_variants(protocol)
    return slug(" ".join([name if name in PROTOCOLS else Path(name).stem, *variants]))


def _expanded(variant: str, name: str) -> list[str]:
    if variant == LEAVE_ONE_DEVICE_OUT:
        return [f"without={device}" for device in _present_sources(name)]
    if variant in (ON_TARGETS, UNLABELLED):
        return [f"{variant}=1/2", f"{variant}=2/2"]
    if folds := re.fullmatch(r"folds=([1-9]\d*)", variant):
        return [f"fold={number}/{folds[1]}" for number in range(1, int(folds[1]) + 1)]
    return [variant]


def _present_sources(name: str) -> list[str]:
    present = {film.device for film in select_films(default_data_root(), name, "train")[0]}
    return [device for device in load_protocol(name).sources if device in present]
