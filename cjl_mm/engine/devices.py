"""Set up the processors of a run: GPUs or CPUs, one process or many, and mixed precision."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.model import BaseDataPreprocessor
from mmengine.optim import OptimWrapper
from mmengine.runner import Runner
from mmpose.registry import OPTIM_WRAPPERS
from torch import nn

from cjl_mm.compat.gpus import require_a_gpu_each
from cjl_mm.compat.patches import numpy_accepting_bf16, prefer_cpu_to_mps
from cjl_mm.exceptions import ConfigError

_RANK_VARIABLES = dict(pytorch="RANK", slurm="SLURM_PROCID", mpi="OMPI_COMM_WORLD_RANK")


def rank_from_environment(cfg: Config) -> int:
    """Return this process's rank, which MMEngine knows only once it has built a runner."""
    variable = _RANK_VARIABLES.get(cfg.launcher)
    return int(os.environ.get(variable, 0)) if variable else 0


def prepare_distributed(cfg: Config) -> None:
    """Start the process group on CPUs, where MMEngine's own start fails, and check the GPUs."""
    require_a_gpu_each(int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    prefer_cpu_to_mps()
    if cfg.launcher != "pytorch":
        return
    # A false alarm: the strides of a 1×1 kernel's last two axes differ, but mean nothing.
    warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
    if "RANK" not in os.environ:
        raise ConfigError("--launcher pytorch needs torchrun; use --processes N instead")
    if torch.cuda.is_available():
        return
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("gloo")
    cfg.model_wrapper_cfg = {
        "type": "MMDistributedDataParallel",
        "broadcast_buffers": False,  # as MMEngine has it on GPUs; SyncBuffersHook averages them
        "find_unused_parameters": cfg.get("find_unused_parameters", False),
        **cfg.get("model_wrapper_cfg", {}),
        "device_ids": None,
    }


def end_distributed() -> None:
    """End the process group after a success.

    After an error NCCL would wait here for the other ranks, which wait for this one. A rank that
    simply exits makes torchrun end them all.
    """
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def use_tensor_cores(cfg: Config) -> None:
    """Set up a training run for speed on GPUs, unless its config says otherwise."""
    if torch.cuda.is_available():
        # torch allows TF32 for convolutions by default, but not for the ViT's and JAM's products.
        allowed = cfg.get("env_cfg", {}).get("tf32", True)
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = allowed
        cfg.train_dataloader.setdefault("pin_memory", True)


def enable_amp(cfg: Config) -> None:
    """Train in bf16 where the processor has it, and else on a GPU in fp16."""
    has_gpu = torch.cuda.is_available()
    if torch.cuda.is_bf16_supported(including_emulation=False) if has_gpu else cpu_has_bf16():
        cfg.optim_wrapper.type = "Bf16OptimWrapper"
        cfg.optim_wrapper.pop("loss_scale", None)
    elif has_gpu:
        cfg.optim_wrapper.type = "AmpOptimWrapper"
        cfg.optim_wrapper.setdefault("loss_scale", "dynamic")
    else:
        warnings.warn("--amp is ignored: this CPU has no bf16 instructions", stacklevel=3)
        if uses_amp(cfg):  # a resumed run may have begun on another machine
            cfg.optim_wrapper.type = "OptimWrapper"
            cfg.optim_wrapper.pop("loss_scale", None)


def uses_amp(cfg: Config) -> bool:
    """Tell whether a config trains in mixed precision."""
    return cfg.optim_wrapper.get("type", "").endswith(("AmpOptimWrapper", "Bf16OptimWrapper"))


@OPTIM_WRAPPERS.register_module(["Bf16OptimWrapper", "CpuAmpOptimWrapper"])
class Bf16OptimWrapper(OptimWrapper):
    """Run the forward pass in bf16, whose range needs no loss scaling, on a GPU or a CPU."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        """Enter the context in which MMEngine runs the forward pass."""
        with (
            super().optim_context(model),
            torch.autocast(next(model.parameters()).device.type, torch.bfloat16),
            numpy_accepting_bf16(),
        ):
            yield


class TransferHook(Hook):
    """Keep the host from waiting for the GPU at each tensor of a batch, and at each logged loss."""

    priority = "HIGHEST"

    def before_train(self, runner: Runner) -> None:
        for part in runner.model.modules():
            if isinstance(part, BaseDataPreprocessor):
                part._non_blocking = torch.cuda.is_available()

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        logged = {name: it for name, it in outputs.items() if torch.is_tensor(it) and it.is_cuda}
        if logged:
            values = torch.stack([value.detach().float().mean() for value in logged.values()])
            outputs.update(zip(logged, values.cpu(), strict=True))


def cpu_has_bf16() -> bool:
    """Tell whether bf16 runs in hardware. Emulated, it is slower than fp32."""
    return any(
        getattr(torch.cpu, check, lambda: False)()
        for check in ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    )
