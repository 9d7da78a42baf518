"""What ``make gpu-check`` measures: the CUDA op's results, and the speed of training."""

import copy
import time
from dataclasses import dataclass
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import torch
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from torch import Tensor

from cjl_mm.engine import launch
from cjl_mm.models import CrossAttention


def attention_difference(device: str, amp: bool, batch: int = 2) -> float:
    """Compare attention on a device with the PyTorch version on the CPU, forward and backward.

    Returns the largest difference in the output or a gradient, as a share of its largest value.
    """
    torch.manual_seed(0)
    on_cpu = CrossAttention(32, num_levels=2, num_heads=2, num_points=4, value_ratio=1)
    for parameter in on_cpu.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    query, value = torch.randn(batch, 12, 32), torch.randn(batch, 60, 32)

    def output_and_gradients(device: str, amp: bool) -> list[Tensor]:
        module = copy.deepcopy(on_cpu).to(device)
        with torch.autocast(torch.device(device).type, enabled=amp):
            output = module(query.to(device), [(4, 3)], value.to(device), [(8, 6), (4, 3)])
        gradients = torch.autograd.grad(output.square().mean(), list(module.parameters()))
        return [tensor.detach().cpu() for tensor in (output, *gradients)]

    pairs = zip(output_and_gradients(device, amp), output_and_gradients("cpu", False), strict=True)
    shares = [(actual - expected).abs().max() / expected.abs().max() for actual, expected in pairs]
    return torch.stack(shares).max().item()


@dataclass(frozen=True)
class Timing:
    """A short run of training. The speeds are those of its second half."""

    films_per_second: float
    waiting_share: float  # of the time, spent waiting for the loader
    films_per_epoch: int
    peak_bytes: int  # on the GPU
    first_heatmap_loss: float
    last_heatmap_loss: float

    def hours(self, epochs: int) -> float:
        """Project the time that this many epochs would take."""
        return epochs * self.films_per_epoch / self.films_per_second / 3600


def time_training(cfg: Config, steps: int, amp: bool) -> Timing:
    """Train for a number of steps, without validation or checkpoints."""
    cfg = copy.deepcopy(cfg)
    cfg.train_cfg = dict(by_epoch=False, max_iters=steps)
    cfg.train_dataloader.sampler = dict(type="InfiniteSampler", shuffle=True)
    cfg.default_hooks.checkpoint.update(interval=-1, save_last=False)
    cfg.custom_hooks = [*cfg.custom_hooks, dict(type=_StopwatchHook.__name__)]
    cfg.log_level = "ERROR"
    with TemporaryDirectory() as cfg.work_dir:
        runner = launch.train(cfg, amp=amp, validate=False)
    (watch,) = (hook for hook in runner.hooks if isinstance(hook, _StopwatchHook))

    # In the first half the workers decode each film once, and cuDNN chooses its kernels.
    timed, tenth = steps // 2, max(steps // 10, 1)
    seconds = watch.ends[-1] - watch.ends[-1 - timed]
    return Timing(
        films_per_second=timed * cfg.train_dataloader.batch_size / seconds,
        waiting_share=(sum(watch.starts[-timed:]) - sum(watch.ends[-1 - timed : -1])) / seconds,
        films_per_epoch=len(runner.train_dataloader.dataset),
        peak_bytes=watch.peak_bytes,
        first_heatmap_loss=fmean(watch.heatmap_losses[:tenth]),
        last_heatmap_loss=fmean(watch.heatmap_losses[-tenth:]),
    )


@HOOKS.register_module()
class _StopwatchHook(Hook):
    def __init__(self) -> None:
        self.starts: list[float] = []
        self.ends: list[float] = []
        # DRM's loss rises as errors shrink, so the total says nothing about learning.
        self.heatmap_losses: list[float] = []
        self.peak_bytes = 0

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        self.starts.append(time.perf_counter())

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self.heatmap_losses.append(outputs["loss_heatmap"].item())  # this waits for the GPU
        self.ends.append(time.perf_counter())
        # MMEngine's logger resets the peak, so it is read at every step.
        self.peak_bytes = max(self.peak_bytes, torch.cuda.max_memory_allocated())
