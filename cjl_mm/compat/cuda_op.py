"""The CUDA kernels of deformable attention where only mmcv-lite is installed.

This can go when the full mmcv has wheels for current torch releases.
"""

import os
import subprocess
import warnings
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

import mmcv
import ninja
import torch
from filelock import FileLock
from mmcv.ops import multi_scale_deform_attn as mmcv_attention
from torch import Tensor

from cjl_mm.compat.stand_ins import StandIn

# The largest difference from the PyTorch version, as a share of the largest value.
TOLERANCE = 1e-3


def sample_deformably(
    values: Tensor, shapes: Sequence[tuple[int, int]], locations: Tensor, weights: Tensor
) -> Tensor:
    """Run mmcv's CUDA op where it works, and else its PyTorch version."""
    if not (values.is_cuda and prepare_cuda_op(values.device)):
        return mmcv_attention.multi_scale_deformable_attn_pytorch(
            values, shapes, locations, weights
        )
    starts = [0, *accumulate(rows * columns for rows, columns in shapes[:-1])]
    levels = on_device(shapes, values.device), on_device(starts, values.device)
    return mmcv_attention.MultiScaleDeformableAttnFunction.apply(
        values.contiguous(), *levels, locations.contiguous(), weights.contiguous(), len(values)
    )


def on_device(numbers: Sequence[Any], device: torch.device) -> Tensor:
    """Make a small tensor on a device. ``torch.tensor`` would wait until a GPU is idle."""
    return torch.tensor(numbers).to(device, non_blocking=True)


@cache
def prepare_cuda_op(device: torch.device | str = "cuda") -> bool:
    """Build and check mmcv's op for a GPU. Return False if the PyTorch version must serve."""
    try:
        if isinstance(mmcv_attention.ext_module, StandIn):
            mmcv_attention.ext_module = build_cuda_op()
    except (ImportError, OSError, RuntimeError, ValueError, subprocess.SubprocessError) as error:
        remedy = f"install nvcc for CUDA {torch.version.cuda} and a C++ compiler"
        return _fall_back("cannot be built", f"{remedy} ({error})")
    # mmcv only prints that a kernel did not start, and returns zeros.
    remedy = "build it for this GPU, with TORCH_CUDA_ARCH_LIST unset"
    try:
        if not _agrees_with_pytorch(device):
            return _fall_back("gives wrong results", remedy)
    except RuntimeError as error:
        return _fall_back("does not run", f"{remedy} ({error})")
    return True


def _fall_back(cause: str, remedy: str) -> bool:
    warnings.warn(
        f"the CUDA op of deformable attention {cause}, so its slower PyTorch version runs; "
        f"{remedy}",
        stacklevel=3,
    )
    return False


# The first use may be a prediction, which runs without gradients.
@torch.inference_mode(False)
@torch.enable_grad()
def _agrees_with_pytorch(device: torch.device | str) -> bool:
    """Compare the op's output and gradients with the PyTorch version's on a small input."""
    generator = torch.Generator().manual_seed(0)  # its own, which leaves a run's seed alone
    value, locations, weights = inputs = [
        torch.rand(shape, generator=generator).to(device).requires_grad_()
        for shape in ((2, 60, 2, 16), (2, 5, 2, 2, 4, 2), (2, 5, 2, 2, 4))
    ]
    shapes = torch.tensor([(8, 6), (4, 3)], device=device)
    starts = torch.tensor([0, 48], device=device)
    outputs = (
        mmcv_attention.MultiScaleDeformableAttnFunction.apply(
            value, shapes, starts, locations, weights, 2
        ),
        mmcv_attention.multi_scale_deformable_attn_pytorch(value, shapes, locations, weights),
    )
    actual, expected = (
        (output, *torch.autograd.grad(output.square().sum(), inputs)) for output in outputs
    )
    return all(
        (ours - reference).abs().max() <= TOLERANCE * reference.abs().max()
        for ours, reference in zip(actual, expected, strict=True)
    )


def build_cuda_op() -> ModuleType:
    """Compile the kernel source that mmcv-lite ships, or load it from torch's extension cache."""
    from torch.utils import cpp_extension

    # torch looks for ninja on PATH, which lacks it when the environment is not activated.
    os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", ""), ninja.BIN_DIR])
    name = "cjl_ms_deform_attn"
    source = Path(mmcv.__file__).parent / "ops" / "csrc"
    includes = [source / "common", source / "common" / "cuda"]
    folder = Path(cpp_extension._get_build_directory(name, verbose=False))
    # One rank builds while the others wait. Unlike torch's own lock file, which a killed build
    # leaves behind to block every later one, this lock dies with its process.
    with FileLock(folder / "build.lock"):
        (folder / "lock").unlink(missing_ok=True)
        # Slim toolkits have the runtime library only under its versioned name.
        runtime = folder / "libcudart.so"
        runtime.unlink(missing_ok=True)
        if versioned := _in_nvidia_wheels("*/lib/libcudart.so.*"):
            runtime.symlink_to(versioned[-1])
        return cpp_extension.load(
            name,
            sources=[
                str(Path(__file__).with_name("ms_deform_attn_binding.cpp")),
                str(source / "pytorch" / "cuda" / "ms_deform_attn_cuda.cu"),
            ],
            extra_include_paths=[str(path) for path in includes],
            # Slim toolkits lack headers such as cusparse.h. Those that a toolkit has must win.
            extra_cuda_cflags=[
                "-DMMCV_WITH_CUDA",
                *(f"-Xcompiler=-idirafter{path}" for path in _in_nvidia_wheels("*/include")),
            ],
            extra_ldflags=[f"-L{folder}"],
            build_directory=os.fspath(folder),
        )


def _in_nvidia_wheels(pattern: str) -> list[Path]:
    spec = find_spec("nvidia")
    roots = spec.submodule_search_locations or [] if spec else []
    return [path for root in roots for path in sorted(Path(root).glob(pattern))]
