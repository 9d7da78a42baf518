"""Set up the processors of a run: GPUs or CPUs, one process or many, and mixed precision."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmengine import Config
from mmengine.optim import OptimWrapper
from mmpose.registry import OPTIM_WRAPPERS
from torch import nn

from cjl_mm.compat.gpus import require_a_gpu_each
from cjl_mm.compat.patches import numpy_accepting_bf16, prefer_cpu_to_mps
from cjl_mm.exceptions import ConfigError


def prepare_distributed(cfg: Config) -> None:
    """Start the process group on CPUs, where MMEngine's own start fails, and check the GPUs."""
    require_a_gpu_each(int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    prefer_cpu_to_mps()
    if cfg.launcher != "pytorch":
        return
    # A false alarm: the strides of a 1×1 kernel's last two axes differ, but mean nothing.
    warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
    if "RANK" not in os.environ:
        raise ConfigError("--launcher pytorch needs torchrun; start with tools/dist_train.sh")
    if torch.cuda.is_available():
        return
    torch.distributed.init_process_group("gloo")
    cfg.model_wrapper_cfg = {
        "type": "MMDistributedDataParallel",
        "broadcast_buffers": False,  # as MMEngine has it on GPUs; SyncBuffersHook averages them
        "find_unused_parameters": cfg.get("find_unused_parameters", False),
        **cfg.get("model_wrapper_cfg", {}),
        "device_ids": None,
    }


@OPTIM_WRAPPERS.register_module()
class CpuAmpOptimWrapper(OptimWrapper):
    """Run the forward pass in bf16, whose range needs no loss scaling."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        """Enter the context in which MMEngine runs the forward pass."""
        with (
            super().optim_context(model),
            torch.autocast("cpu", torch.bfloat16),
            numpy_accepting_bf16(),
        ):
            yield


def cpu_has_bf16() -> bool:
    """Tell whether bf16 runs in hardware. Emulated, it is slower than fp32."""
    return any(
        getattr(torch.cpu, check, lambda: False)()
        for check in ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    )
