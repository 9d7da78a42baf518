"""Start a process group under torchrun: NCCL on GPUs, gloo where there are none."""

import os
import warnings

import torch
from mmengine import Config

from cjl_mm.compat import prefer_cpu_to_mps, require_a_gpu_each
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
