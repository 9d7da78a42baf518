"""From a suite's rows to runs. Every choice on the way is made on validation films."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mmengine import Config

from cjl_mm.benchmark._folds import folder_name
from cjl_mm.benchmark._labels import Labels
from cjl_mm.benchmark._rebase import load_on_base
from cjl_mm.benchmark._run_folder import Run
from cjl_mm.benchmark._subprocesses import Launcher
from cjl_mm.benchmark._suite import Row, Suite, slug
from cjl_mm.engine import apply_options
from cjl_mm.exceptions import ConfigError


@dataclass(frozen=True)
class Planner:
    """Plan the runs of one protocol under ``folder``, training whatever a choice must compare."""

    suite: Suite
    protocol: str
    folder: Path
    launcher: Launcher
    labels: Labels = field(default_factory=Labels, compare=False)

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
        base = first_stage.config_file() if first_stage else row.base
        cfg = self._config(row, base, row.epochs or self.suite.epochs, seed)
        trials: tuple[Run, ...] = ()
        # Without validation films the config's own rate stands.
        if row.learning_rates and self.labels.protocol(self.protocol).can_validate:
            trials = tuple(self._trial(row, rate) for rate in row.learning_rates)
            cfg.optim_wrapper.optimizer.lr = self._best(trials).learning_rate
        return Run(row.name, folder, cfg, self.launcher, first_stage, trials, self.labels)

    def _trial(self, row: Row, rate: float) -> Run:
        cfg = self._config(row, row.base, row.trial_epochs or self.suite.trial_epochs, seed=0)
        cfg.optim_wrapper.optimizer.lr = rate
        folder = self.folder / slug(row.name) / f"trial-{rate:g}"
        return Run(row.name, folder, cfg, self.launcher, labels=self.labels)

    def _config(self, row: Row, base: Path | None, epochs: int, seed: int) -> Config:
        cfg = load_on_base(row.config, base, self.suite.input_size)
        loaders = (f"{split}_dataloader" for split in ("train", "val", "test"))
        if not row.after:  # a second stage inherits them, and its model has other keys
            apply_options(cfg, self.suite.options or {})
        apply_options(cfg, row.options or {})
        cfg.merge_from_dict(
            {
                **{f"{loader}.dataset.protocol": self.protocol for loader in loaders},
                "train_cfg.max_epochs": epochs,
                "randomness.seed": seed,
                "default_hooks.checkpoint.max_keep_ckpts": 1,
            }
        )
        if row.teacher:
            cfg.train_dataloader.dataset.pseudo_labels = str(self._taught_by(row.teacher, seed))
        return cfg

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
