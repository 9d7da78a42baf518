"""What a run logs: a brief line for each epoch, and the learning curve."""

import csv
import io
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import LogProcessor, Runner
from mmpose.registry import LOG_PROCESSORS

from cjl_mm.io import write_atomically
from cjl_mm.scoring import main_error

_BREAKDOWNS = ("domain/", "device/", "landmark/")

CURVE_FILE = "curve.csv"
VALIDATION_ERROR = "normalised/MRE"
_VALIDATION_METRICS = ("MRE", VALIDATION_ERROR, "normalised/SDR@2", "pixels/MRE")


@LOG_PROCESSORS.register_module()
class BriefLogProcessor(LogProcessor):
    """Log overall metrics only. The breakdowns are in the metric's tables and in ``--out``."""

    def _collect_scalars(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        scalars = super()._collect_scalars(*args, **kwargs)
        return {
            key: value
            for key, value in scalars.items()
            if not any(word in key for word in _BREAKDOWNS)
        }


def read_curve(path: Path) -> list[dict[str, float]]:
    """Return a row for each epoch. An epoch that was not validated has only its losses."""
    with path.open(encoding="utf-8", newline="") as file:
        return [
            {column: float(cell) for column, cell in row.items() if cell}
            for row in csv.DictReader(file)
        ]


class CurveHook(Hook):
    """Write each epoch's mean losses, as the first process sees them, and validation metrics.

    Args:
        progress: Also print a line for each epoch and each validation.
    """

    def __init__(self, progress: bool = False) -> None:
        self.progress = progress
        self._rows: dict[int, dict[str, float]] = defaultdict(dict)
        self._losses: dict[str, list[float]] = defaultdict(list)

    @master_only
    def before_train(self, runner: Runner) -> None:
        path = Path(runner.work_dir, CURVE_FILE)
        if runner.epoch and path.exists():
            for row in read_curve(path):
                if (epoch := int(row.pop("epoch"))) <= runner.epoch:
                    self._rows[epoch] = row

    @master_only
    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        for name, value in outputs.items():
            if "loss" in name:
                self._losses[name].append(value.item())

    @master_only
    def after_train_epoch(self, runner: Runner) -> None:
        losses = {name: fmean(values) for name, values in self._losses.items()}
        self._losses.clear()
        self._record(runner, runner.epoch + 1, losses)
        if self.progress:
            print(f"epoch {runner.epoch + 1}/{runner.max_epochs}: loss {losses['loss']:.4g}")

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        kept = {name: metrics[name] for name in _VALIDATION_METRICS if name in metrics}
        self._record(runner, runner.epoch, kept)
        if self.progress and (key := main_error(kept)):
            print(f"  validation error, {key}: {kept[key]:.2f}")

    def _record(self, runner: Runner, epoch: int, metrics: dict[str, float]) -> None:
        self._rows[epoch].update(metrics)
        columns = dict.fromkeys(name for row in self._rows.values() for name in row)
        writer = csv.DictWriter(text := io.StringIO(), ["epoch", *columns], lineterminator="\n")
        writer.writeheader()
        for number, row in self._rows.items():
            writer.writerow({"epoch": number, **{name: f"{row[name]:.5g}" for name in row}})
        write_atomically(Path(runner.work_dir, CURVE_FILE), text.getvalue())
