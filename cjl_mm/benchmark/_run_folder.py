"""One training run. Its folder holds all its state, so a benchmark resumes by asking again."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from mmengine import Config

from cjl_mm.anatomy import Schema
from cjl_mm.benchmark._identity import Identity, settings_digest
from cjl_mm.benchmark._labels import Labels
from cjl_mm.benchmark._predictions import read_predictions, write_predictions
from cjl_mm.benchmark._subprocesses import Launcher
from cjl_mm.datasets import FilmDataset, LoadFilm
from cjl_mm.exceptions import RunError
from cjl_mm.imaging import transform_points
from cjl_mm.io import read_comparisons, write_atomically
from cjl_mm.json_format import JsonFormat
from cjl_mm.scoring import Comparison, flatten, score

_IDENTITY_FILE = "identity.json"
_IDENTITY_FORMAT = JsonFormat("identity of a run", 1, RunError, "remove its folder", indent=1)


@dataclass(frozen=True)
class Run:
    """One model's training and testing, each of which happens when its result is first needed."""

    name: str  # its row's
    folder: Path
    cfg: Config
    launcher: Launcher
    first_stage: "Run | None" = None
    trials: "tuple[Run, ...]" = ()  # those that chose its learning rate
    labels: Labels = field(default_factory=Labels, compare=False)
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
        return Identity.of(self.cfg, training, self.launcher, first_stage)

    def config_file(self) -> Path:
        """Record the settings, unless the folder holds checkpoints that were made with others."""
        path = self.folder / "settings.py"
        if not any(self.folder.glob("*.pth")):
            record = _IDENTITY_FORMAT.dumps(asdict(self.identity))
            write_atomically(self.folder / _IDENTITY_FILE, record)
        elif difference := self._difference_from_checkpoints(path):
            raise RunError(f"{self.folder}: {difference}; remove it, or choose another --out")
        write_atomically(path, self._settings)
        return path

    def checkpoint(self) -> Path:
        """Return the last epoch's checkpoint, training first if there is none."""
        self.config_file()
        if self.trained_as:
            return self.trained_as.checkpoint()
        if not self.checkpoint_path.exists():
            self._train()
        return self.checkpoint_path

    def films(self, split: str) -> tuple[list[Comparison], Schema]:
        """Return the predictions on ``val`` or ``test``, making them first if there are none."""
        path = self.predictions_path(split)
        first_stage = self.first_stage.cfg if self.first_stage else None
        if not path.exists():
            dataset = self.labels.dataset(self.cfg, split)
            films = _in_file_pixels(self._test(split), dataset)
            facts: dict[str, Any] = dict(landmarks=dataset.schema.names)
            if (self.folder / _IDENTITY_FILE).exists():  # older checkpoints' flags are unknown
                facts["identity"] = asdict(self.identity)
            write_predictions(path, films, self.cfg, first_stage, **facts)
        return read_predictions(path, self.cfg, split, self.labels, first_stage, self.identity)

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
        """Return the normalised mean radial error on the validation films."""
        return flatten(score(*self.films("val")))["normalised/MRE"]

    def _difference_from_checkpoints(self, settings: Path) -> str | None:
        if (self.folder / _IDENTITY_FILE).exists():
            with _IDENTITY_FORMAT.reading(self.folder / _IDENTITY_FILE) as stored:
                return self.identity.difference(stored)
        differs = (
            settings.exists()
            and settings.read_text("utf-8") != self._settings
            and settings_digest(Config.fromfile(settings)) != settings_digest(self.cfg)
        )
        return "has other settings" if differs else None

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


def _in_file_pixels(films: list[Comparison], dataset: FilmDataset) -> list[Comparison]:
    """Undo what set a user's film upright: stored points are compared with the plain labels."""
    to_file = {
        sample["img_path"]: np.linalg.inv(LoadFilm().transform(dict(sample))["upright_matrix"])
        for sample in dataset.data_list
        if "orientation" in sample
    }
    return [
        replace(film, predicted=transform_points(to_file[film.image], film.predicted))
        if film.image in to_file
        else film
        for film in films
    ]
