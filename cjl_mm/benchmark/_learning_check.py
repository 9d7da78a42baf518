"""Train recipes for a few epochs at a small size, and tell whether each one learns."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mmengine import Config, DefaultScope
from mmpose.registry import DATASETS

from cjl_mm.benchmark._rebase import load_on_base
from cjl_mm.benchmark._suite import Row, Suite, slug
from cjl_mm.datasets import reference_points
from cjl_mm.engine import (
    CURVE_FILE,
    VALIDATION_ERROR,
    apply_options,
    launch,
    read_curve,
    resize_config,
)
from cjl_mm.io import write_atomically
from cjl_mm.scoring import Comparison, flatten, score


@dataclass(frozen=True)
class Outcome:
    """A recipe's normalised validation errors in millimetres, one for each epoch."""

    errors: list[float]
    blind_error: float  # of a guess that never looks at the film

    @property
    def learns(self) -> bool:
        """Whether the last error is below both the first and the blind guess's."""
        return self.errors[-1] < min(self.errors[0], self.blind_error)


def check_row(suite: Suite, row: Row, out: Path) -> Outcome:
    """Train one row in this process, and keep only its curve, as ``out/NAME.csv``."""
    cfg = row_config(suite, row)
    curve = out / f"{slug(row.name)}.csv"
    with TemporaryDirectory() as cfg.work_dir:
        launch.train(cfg, progress=True)
        write_atomically(curve, Path(cfg.work_dir, CURVE_FILE).read_bytes())
    return Outcome([epoch[VALIDATION_ERROR] for epoch in read_curve(curve)], blind_error(cfg))


def row_config(suite: Suite, row: Row) -> Config:
    """Return a row's config, with its own losses, optimiser and schedule, at the suite's size."""
    cfg = load_on_base(row.config, row.base)
    cfg.launcher = "none"
    for loader in (cfg.train_dataloader, cfg.val_dataloader):
        if "protocol" in loader.dataset:
            loader.dataset.protocol = suite.protocol
    cfg.merge_from_dict(
        {
            "train_cfg.max_epochs": row.trial_epochs or suite.epochs,
            "train_cfg.val_interval": 1,
            # Without workers, the rows share the films that this process has decoded.
            "train_dataloader.num_workers": 0,
            "train_dataloader.persistent_workers": False,
            "default_hooks.checkpoint.interval": -1,
            "default_hooks.checkpoint.save_last": False,
        }
    )
    apply_options(cfg, {**(suite.options or {}), **(row.options or {})})
    if suite.input_size:
        resize_config(cfg, suite.input_size)
    return cfg


def blind_error(cfg: Config) -> float:
    """Score the validation labels' mean position in the view as if it were a prediction."""
    with DefaultScope.overwrite_default_scope("mmpose"):
        dataset = DATASETS.build(cfg.val_dataloader.dataset)
    samples = [dataset[index]["data_samples"] for index in range(len(dataset))]
    labels = np.array([reference_points(sample.gt_instances.to_dict()) for sample in samples])
    centres = np.array([[sample.input_center] for sample in samples])
    scales = np.array([[sample.input_scale] for sample in samples])
    guesses = centres + scales * np.nanmean((labels - centres) / scales, axis=0)
    films = [
        Comparison(guess, reference, sample.spacing_mm, sample.device)
        for guess, reference, sample in zip(guesses, labels, samples, strict=True)
    ]
    return flatten(score(films, dataset.schema))[VALIDATION_ERROR]
