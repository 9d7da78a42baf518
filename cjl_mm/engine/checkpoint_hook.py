"""Checkpoints that survive a kill, a diverging run and a move to another folder."""

import math
import os
import time
from pathlib import Path
from typing import Any, NoReturn

from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend, register_backend
from mmengine.hooks import CheckpointHook
from mmengine.optim import AmpOptimWrapper
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from torch import Tensor

from cjl_mm.exceptions import TrainingError
from cjl_mm.io import remove_partial_files, write_atomically

# In fp16 a step can overflow. The loss scaler skips it, and training usually recovers.
_OVERFLOWS_IN_A_ROW = 20


def last_checkpoint(work_dir: str | Path, out_dir: str | Path | None = None) -> Path | None:
    """Return the checkpoint that a work folder resumes from, or None if it has saved none.

    ``out_dir`` is the checkpoint hook's. The file ``last_checkpoint`` holds a whole path, as
    MMEngine has it, but only its name counts: the folder may have been copied since.
    """
    pointer = Path(work_dir, "last_checkpoint")
    if not pointer.exists():
        return None
    recorded = Path(os.fsdecode(pointer.read_bytes()).strip())
    own = Path(work_dir, recorded.name)
    return recorded if out_dir and not own.exists() else own


@register_backend("atomic_local")
class _AtomicBackend(LocalBackend):
    def put(self, obj: bytes, filepath: str | Path) -> None:
        write_atomically(filepath, obj)


@HOOKS.register_module()
class AtomicCheckpointHook(CheckpointHook):
    """Save checkpoints to a local folder, so that an interruption never loses the last one.

    The stock hook deletes the oldest checkpoint first and then writes in place. This one
    writes the new file whole, then points ``last_checkpoint`` at it, and deletes last.
    It stops a run whose loss or weights are no longer finite, and so keeps the good files.

    Args:
        minutes: Also save after the first epoch, and whenever an epoch ends at least this many
            minutes after the last checkpoint. Use it with ``interval=-1`` for a large model.
        **kwargs: Those of MMEngine's ``CheckpointHook``.
    """

    # With these, ``save_best`` needs no ``rule`` for our metrics.
    _default_less_keys = (*CheckpointHook._default_less_keys, "MRE")
    _default_greater_keys = (*CheckpointHook._default_greater_keys, "SDR@")

    best_ckpt_path: str | None
    best_ckpt_path_dict: dict[str, str | None]

    def __init__(self, minutes: float | None = None, **kwargs: Any) -> None:
        super().__init__(backend_args=dict(backend="atomic_local"), **kwargs)
        self.minutes = minutes
        self._saved, self._saved_epoch = -math.inf, -1
        self._guard = DivergenceGuard()

    def before_run(self, runner: Runner) -> None:
        # Left to itself, the runner would follow the recorded path out of a copied folder.
        if runner._resume and runner._load_from is None:
            checkpoint = last_checkpoint(runner.work_dir, self.out_dir)
            runner._load_from = checkpoint and str(checkpoint)

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        # A new best checkpoint deletes the recorded one, which must not be another folder's.
        self.best_ckpt_path = self._in_out_dir(getattr(self, "best_ckpt_path", None))
        for metric, path in getattr(self, "best_ckpt_path_dict", {}).items():
            self.best_ckpt_path_dict[metric] = self._in_out_dir(path)
        if is_main_process():
            remove_partial_files(self.out_dir)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self._guard.check_loss(runner, outputs["loss"])
        super().after_train_iter(runner, batch_idx, data_batch, outputs)

    def after_train_epoch(self, runner: Runner) -> None:
        super().after_train_epoch(runner)
        is_due = self.minutes is not None and time.monotonic() - self._saved >= 60 * self.minutes
        if is_due and self._saved_epoch != runner.epoch:
            self._save_checkpoint(runner)

    def _in_out_dir(self, path: str | None) -> str | None:
        return path and str(Path(self.out_dir, Path(path).name))

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict[str, Any]) -> None:
        self._guard.check_weights(runner)
        outdated = []
        if self.max_keep_ckpts > 0 and step not in self.keep_ckpt_ids:
            before = list(self.keep_ckpt_ids)
            self.keep_ckpt_ids.append(step)
            outdated = [older for older in before if older not in self.keep_ckpt_ids]
            runner.message_hub.update_info("keep_ckpt_ids", list(self.keep_ckpt_ids))

        name = self.filename_tmpl.format(step)
        self.last_ckpt = str(Path(self.out_dir, name))
        runner.message_hub.update_info("last_ckpt", self.last_ckpt)
        runner.save_checkpoint(
            self.out_dir,
            name,
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler,
            meta=meta,
            by_epoch=self.by_epoch,
            backend_args=self.backend_args,
            **self.args,
        )
        self._saved, self._saved_epoch = time.monotonic(), runner.epoch
        if is_main_process():
            write_atomically(Path(runner.work_dir, "last_checkpoint"), os.fsencode(self.last_ckpt))
            for older in outdated:
                Path(self.out_dir, self.filename_tmpl.format(older)).unlink(missing_ok=True)


class DivergenceGuard:
    """Raise a ``TrainingError`` once the loss or the weights are NaN or infinite."""

    def __init__(self) -> None:
        self._bad_steps = 0

    def check_loss(self, runner: Runner, loss: Tensor) -> None:
        """Check one step's loss, allowing for the overflows of fp16."""
        self._bad_steps = 0 if loss.isfinite().all() else self._bad_steps + 1
        skips_steps = isinstance(runner.optim_wrapper, AmpOptimWrapper)
        if self._bad_steps > (_OVERFLOWS_IN_A_ROW if skips_steps else 0):
            _stop(runner, "the loss")

    def check_weights(self, runner: Runner) -> None:
        """Check every tensor that a checkpoint would store."""
        for name, tensor in runner.model.state_dict().items():
            if isinstance(tensor, Tensor) and not tensor.isfinite().all():
                _stop(runner, name)


def _stop(runner: Runner, culprit: str) -> NoReturn:
    raise TrainingError(
        f"{runner.work_dir}: training diverged in epoch {runner.epoch + 1}, where {culprit} is not "
        "finite; earlier checkpoints are kept; lower the learning rate, or leave --amp out"
    )
