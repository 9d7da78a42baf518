"""Mixed precision without a GPU, which MMEngine's ``AmpOptimWrapper`` refuses."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmengine.optim import OptimWrapper
from mmpose.registry import OPTIM_WRAPPERS
from torch import nn

from cjl_mm.compat import numpy_accepting_bf16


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
