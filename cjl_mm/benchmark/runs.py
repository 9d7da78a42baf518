"""One training run. Its folder holds all its state, so a repeated benchmark resumes."""

import subprocess
import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mmengine import Config

from cjl_mm.anatomy import Schema
from cjl_mm.benchmark.predictions import (
    OTHER_FIRST_STAGE,
    UNKNOWN,
    DatasetCache,
    Identity,
    first_release_digest,
    read_predictions,
    same_settings,
    write_predictions,
)
from cjl_mm.benchmark.recipes import Recipe
from cjl_mm.engine.ensemble import in_file_pixels
from cjl_mm.exceptions import RunError
from cjl_mm.io import RUN_PREDICTIONS_FORMAT, read_comparisons, write_atomically
from cjl_mm.json_format import JsonFormat
from cjl_mm.scoring import Comparison, flatten, main_error, score

_IDENTITY_FILE, _SETTINGS_FILE = "identity.json", "settings.py"
_IDENTITY_FORMAT = JsonFormat("identity of a run", 1, RunError, "remove its folder", indent=1)


@dataclass(frozen=True)
class Launcher:
    """Start ``cjl train`` and ``cjl test`` as programs, so that a crash ends only one run."""

    processes: int = 1
    amp: bool = False

    def train(self, config: Path) -> None:
        """Train a config, or resume its training. A failure raises ``RunError``."""
        self._start("train", config, "--resume", *["--amp"] * self.amp)

    def test(self, config: Path, checkpoint: Path) -> None:
        """Test a checkpoint. A failure raises ``RunError``."""
        self._start("test", config, checkpoint)

    def _start(self, command: str, config: Path, *arguments: object) -> None:
        flags = "--processes", self.processes, "--work-dir", config.parent
        words = [sys.executable, "-m", "cjl_mm", command, config, *arguments, *flags]
        with (log := config.with_name("log.txt")).open("ab") as file:
            if subprocess.call(list(map(str, words)), stdout=file, stderr=subprocess.STDOUT):
                raise RunError(f"{log}: `cjl {command}` failed; fix the cause and run it again")


@dataclass(frozen=True)
class Run:
    """One model's training and testing, each of which happens when its result is first needed."""

    name: str  # of its row in the suite
    folder: Path
    recipe: Recipe
    cfg: Config
    launcher: Launcher
    first_stage: "Run | None" = None
    trials: "tuple[Run, ...]" = ()  # the short runs that chose its learning rate
    labels: DatasetCache = field(default_factory=DatasetCache, compare=False)
    trained_as: "Run | None" = None  # the run whose weights it tests, if it trains none itself

    @property
    def learning_rate(self) -> float:
        """The optimiser's base rate."""
        return self.cfg.optim_wrapper.optimizer.lr

    @property
    def can_validate(self) -> bool:
        """Whether the run's protocol has validation films."""
        return self.labels.protocol(self.cfg.test_dataloader.dataset.protocol).can_validate

    @property
    def checkpoint_path(self) -> Path:
        """Where the last epoch's checkpoint lies, once it exists."""
        if self.trained_as:
            return self.trained_as.checkpoint_path
        return self.folder / f"epoch_{self.cfg.train_cfg.max_epochs}.pth"

    @cached_property
    def identity(self) -> Identity:
        """All that decides the run's result."""
        first_stage = self.first_stage.identity if self.first_stage else None
        training = self.labels.dataset(self.cfg, "train")
        identity = Identity.of(self.cfg, training, self.launcher, first_stage)
        # A digest depends on how a config is spelled, such as 41.0 for 41. The settings do not.
        stored = self._stored_identity()
        if stored and stored["settings"] != identity.settings and self._has_the_same_settings():
            return replace(identity, settings=stored["settings"])
        return identity

    def record_settings(self) -> None:
        """Record the settings, unless the folder holds checkpoints that were made with others."""
        if not any(self.folder.glob("*.pth")):
            record = _IDENTITY_FORMAT.dumps(asdict(self.identity))
            write_atomically(self.folder / _IDENTITY_FILE, record)
        elif difference := self._difference_from_checkpoints():
            raise RunError(f"{self.folder}: {difference}; remove it, or choose another --out")
        write_atomically(self.folder / _SETTINGS_FILE, self._settings)

    def checkpoint(self) -> Path:
        """Return the last epoch's checkpoint, training first if there is none."""
        self.record_settings()
        if self.trained_as:
            return self.trained_as.checkpoint()
        if not self.checkpoint_path.exists():
            self._train()
        return self.checkpoint_path

    def films(self, split: str) -> tuple[list[Comparison], Schema]:
        """Return the predictions on ``val`` or ``test``, making them first if there are none."""
        path = self.predictions_path(split)
        if not path.exists():
            dataset = self.labels.dataset(self.cfg, split)
            films = in_file_pixels(self._test(split), dataset)
            identity = self.identity
            if not self._stored_identity():  # the first release did not record its flags
                identity = replace(identity, processes=UNKNOWN, amp=UNKNOWN)
            write_predictions(path, films, dataset.schema, identity)
        if difference := self._difference_from_predictions(path):
            raise RunError(f"{path}: {difference}; remove its folder, or choose another --out")
        return read_predictions(path, self.labels.dataset(self.cfg, split))

    def predictions_path(self, split: str) -> Path:
        """Return where the predictions on ``val`` or ``test`` lie, once they exist."""
        return self.folder / f"{split}-predictions.json"

    def retested(self, name: str, folder: Path, steps: Sequence[dict[str, Any]]) -> "Run":
        """Return a run that tests this one's weights, with more steps after loading each film."""
        cfg = deepcopy(self.cfg)
        load, *later = cfg.test_dataloader.dataset.pipeline
        cfg.test_dataloader.dataset.pipeline = [load, *steps, *later]
        return replace(self, name=name, folder=folder, cfg=cfg, trials=(), trained_as=self)

    def validation_error(self) -> float:
        """Return the mean radial error on the validation films, normalised if it can be."""
        metrics = flatten(score(*self.films("val")))
        return metrics[main_error(metrics) or ""]

    def _stored_identity(self) -> dict[str, Any] | None:
        if not (path := self.folder / _IDENTITY_FILE).exists():
            return None
        with _IDENTITY_FORMAT.reading(path) as stored:
            return {key.name: stored[key.name] for key in fields(Identity)}

    def _has_the_same_settings(self) -> bool:
        path = self.folder / _SETTINGS_FILE
        return path.exists() and same_settings(Config.fromfile(path), self.cfg)

    def _difference_from_checkpoints(self) -> str | None:
        if stored := self._stored_identity():
            return self.identity.difference(stored)
        is_known = (self.folder / _SETTINGS_FILE).exists()
        return "has other settings" if is_known and not self._has_the_same_settings() else None

    def _difference_from_predictions(self, path: Path) -> str | None:
        with RUN_PREDICTIONS_FORMAT.reading(path) as stored:
            if stored.get("identity"):
                return self.identity.difference(stored["identity"])
            # The first release stored a digest of the config, as it was spelled then.
            stages = dict(settings=self, first_stage_settings=self.first_stage)
            for key, run in stages.items():
                if run and key in stored and not run._matches_digest(stored[key]):
                    return "has other settings" if run is self else OTHER_FIRST_STAGE
        return None

    def _matches_digest(self, digest: str) -> bool:
        return digest == first_release_digest(self.cfg) or self._has_the_same_settings()

    def _train(self) -> None:
        options: dict[str, Any] = dict.fromkeys(("val_cfg", "val_dataloader", "val_evaluator"))
        if self.can_validate:  # once, at the end, which spares a launch
            options = {
                "train_cfg.val_interval": self.cfg.train_cfg.max_epochs,
                "val_evaluator.films_file": str(self._films_path("val")),
            }
        if self.first_stage:
            options["model.first_stage.init_cfg.checkpoint"] = str(self.first_stage.checkpoint())
        for split in ("val", "test"):  # any that lie here came from weights that are gone
            self._films_path(split).unlink(missing_ok=True)
            self.predictions_path(split).unlink(missing_ok=True)
        print(f"training {self.folder}", flush=True)
        self.launcher.train(self._job("train", options))

    def _test(self, split: str) -> list[Comparison]:
        checkpoint, path = self.checkpoint(), self._films_path(split)
        # Only a checkpoint in the same folder shows that the file was made with these settings.
        if self.trained_as or not path.exists():
            options = {
                "test_dataloader.dataset.split": split,
                "test_evaluator.films_file": str(path),
            }
            self.launcher.test(self._job(split, options), checkpoint)
        return read_comparisons(path)[0]

    def _films_path(self, split: str) -> Path:
        return self.folder / f"{split}.json"

    @cached_property
    def _settings(self) -> str:
        return self.cfg.pretty_text  # slow: MMEngine runs a code formatter

    def _job(self, name: str, options: dict[str, Any]) -> Path:
        """Write a config for one launch. The run's own has no paths, so its folder can move."""
        cfg = deepcopy(self.cfg)
        cfg.merge_from_dict(options)
        write_atomically(path := self.folder / f"{name}.py", cfg.pretty_text)
        return path
