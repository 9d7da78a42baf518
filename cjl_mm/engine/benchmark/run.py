"""One training run. Its folder holds all its state, so a benchmark resumes by asking again."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mmengine import Config

from cjl_mm.anatomy.schema import Schema
from cjl_mm.anatomy.scoring import Comparison, flatten, score
from cjl_mm.engine.benchmark.launcher import Launcher
from cjl_mm.exceptions import RunError
from cjl_mm.io.atomic import write_atomically
from cjl_mm.io.comparisons import read_comparisons


@dataclass(frozen=True)
class Run:
    name: str  # its row's
    folder: Path
    cfg: Config
    launcher: Launcher
    first_stage: "Run | None" = None

    def config_file(self) -> Path:
        """Record the settings, unless the folder holds checkpoints that were made with others."""
        path, text = self.folder / "settings.py", self._settings
        if path.exists() and path.read_text("utf-8") != text and any(self.folder.glob("*.pth")):
            raise RunError(f"{self.folder}: has other settings; remove it, or choose another --out")
        write_atomically(path, text)
        return path

    def checkpoint(self) -> Path:
        """The last epoch's, trained first if need be."""
        self.config_file()
        path = self.folder / f"epoch_{self.cfg.train_cfg.max_epochs}.pth"
        if not path.exists():
            options = {}
            if self.first_stage:
                first = self.first_stage.checkpoint()
                options["model.first_stage.init_cfg.checkpoint"] = str(first)
            print(f"training {self.folder}", flush=True)
            self.launcher.train(self._job("train", options))
        return path

    def films(self, split: str) -> tuple[list[Comparison], Schema]:
        """The predictions on ``val`` or ``test``, made first if need be."""
        checkpoint, path = self.checkpoint(), self.folder / f"{split}.json"
        if not path.exists():
            options = {
                "test_dataloader.dataset.split": split,
                "test_evaluator.films_file": str(path),
            }
            self.launcher.test(self._job(split, options), checkpoint)
        return read_comparisons(path)

    def validation_error(self) -> float:
        return flatten(score(*self.films("val")))["normalised/MRE"]

    @cached_property
    def _settings(self) -> str:
        return self.cfg.pretty_text  # slow: MMEngine runs a code formatter

    def _job(self, name: str, options: dict[str, str]) -> Path:
        """A config for one launch. Paths stay out of the run's own, so that its folder can move."""
        cfg = deepcopy(self.cfg)
        cfg.merge_from_dict(options)
        write_atomically(path := self.folder / f"{name}.py", cfg.pretty_text)
        return path
