"""A hook that the distributed tests load through ``custom_imports``."""

import time
from pathlib import Path

import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS


@HOOKS.register_module()
class SaveEachRankHook(Hook):
    def after_train_iter(self, runner, batch_idx, data_batch, outputs):
        # Taken before any hook synchronises buffers, so that DRM must agree by itself.
        module = runner.model.module
        state = dict(module.named_parameters(), energies=module.head.loss_offset.energies)
        films = [sample.id for sample in data_batch["data_samples"]]
        torch.save((state, films), f"{runner.work_dir}/rank{runner.rank}.pt")


@HOOKS.register_module()
class FailOnOneRankHook(Hook):
    """Fail on one rank, while the others would wait for an hour."""

    def before_train_iter(self, runner, batch_idx, data_batch):
        if runner.rank != 1:
            time.sleep(3600)
        torch.distributed.destroy_process_group = Path(runner.work_dir, "destroyed").touch
        raise ZeroDivisionError("rank 1 fails")
