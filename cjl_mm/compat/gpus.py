"""Count the GPUs, and name one that torch cannot use, which it would pass over in silence."""

import warnings

import torch

from cjl_mm.exceptions import ConfigError, DeviceError


def usable_gpus() -> int:
    """Count the GPUs. One that torch cannot use is an error, and no reason to take the CPU."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "CUDA initialization")  # the error below quotes it
        available = torch.cuda.is_available()
    # The count comes from the driver's management library, which answers where CUDA fails.
    gpus = torch.cuda.device_count()
    if gpus and not available:
        raise DeviceError(
            f"this torch, built for CUDA {torch.version.cuda}, cannot use the GPU ({_cause()}); "
            "update the NVIDIA driver, install a torch that fits it, or set CUDA_VISIBLE_DEVICES= "
            "to use the CPU"
        )
    return gpus


def require_a_gpu_each(processes: int) -> None:
    """Refuse more processes than there are GPUs, unless all of them will use the CPU."""
    if 0 < (gpus := usable_gpus()) < processes:
        raise ConfigError(f"{processes} processes need as many GPUs; start at most {gpus}")


def _cause() -> str:
    try:
        torch.cuda.init()
    except RuntimeError as error:
        return str(error).splitlines()[0].split(". ")[0]
    return "CUDA does not start"
