"""Count the GPUs, and name one that torch cannot use, which it would pass over in silence."""

import re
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
    for index in range(gpus):
        _require_kernels(index)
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


def _require_kernels(index: int) -> None:
    """Refuse a card for which this torch has no code, which would fail at its first kernel."""
    major, minor = torch.cuda.get_device_capability(index)
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # A kernel runs on later cards of its generation, and PTX is compiled for any later card.
    if built and not any(
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in built
    ):
        raise DeviceError(
            f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(index)} "
            f"(sm_{major}{minor}); install a build that has, from pytorch.org"
        )
