"""Checkpoints that survive a kill at any moment."""

from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend, register_backend
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner
from mmpose.registry import HOOKS

from cjl_mm.io.atomic import remove_partial_files, write_atomically


@register_backend("atomic_local")
class _AtomicBackend(LocalBackend):
    def put(self, obj: bytes, filepath: str | Path) -> None:
        write_atomically(filepath, obj)


@HOOKS.register_module()
class AtomicCheckpointHook(CheckpointHook):
    """MMEngine's hook, for local folders, with every step in a safe order.

    The stock hook deletes the oldest checkpoint first and then writes in place. This one
    writes the new file whole, then points ``last_checkpoint`` at it, and deletes last.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(backend_args=dict(backend="atomic_local"), **kwargs)

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        if is_main_process():
            remove_partial_files(self.out_dir)

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict[str, Any]) -> None:
        outdated = []
        if self.max_keep_ckpts > 0 and step not in self.keep_ckpt_ids:
            before = list(self.keep_ckpt_ids)
            self.keep_ckpt_ids.append(step)
            outdated = [each for each in before if each not in self.keep_ckpt_ids]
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
        if is_main_process():
            write_atomically(Path(runner.work_dir, "last_checkpoint"), self.last_ckpt)
            for each in outdated:
                Path(self.out_dir, self.filename_tmpl.format(each)).unlink(missing_ok=True)
