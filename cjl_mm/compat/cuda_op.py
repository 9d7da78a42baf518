"""The CUDA kernels of deformable attention where only mmcv-lite is installed.

Can go when the full mmcv has wheels for current torch releases.
"""

import os
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import mmcv
import ninja
import torch
from filelock import FileLock
from mmcv.ops import multi_scale_deform_attn as mmcv_attention

from cjl_mm.compat.stand_ins import StandIn


@cache
def prepare_cuda_op() -> bool:
    """Make mmcv's attention module work on CUDA tensors. False if it runs without the kernels."""
    if not isinstance(mmcv_attention.ext_module, StandIn):
        return True
    try:
        mmcv_attention.ext_module = build_cuda_op()
    except (ImportError, OSError, RuntimeError) as error:
        warnings.warn(
            "the CUDA op of deformable attention cannot be built, so its slower PyTorch version "
            f"runs; install nvcc for CUDA {torch.version.cuda} and a C++ compiler ({error})",
            stacklevel=2,
        )
        # The module has no switch of its own: this flag is all that it consults.
        mmcv_attention.IS_CUDA_AVAILABLE = False
        return False
    return True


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
