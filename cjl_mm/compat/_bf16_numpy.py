"""MMPose's heads log their accuracy through NumPy, which has no bf16.

This can go when they convert their outputs to fp32 first.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


@contextmanager
def numpy_accepting_bf16() -> Iterator[None]:
    """Make ``Tensor.numpy`` widen bf16 to fp32 within a ``with`` block."""
    plain = torch.Tensor.numpy

    def widened(self: torch.Tensor, **options: Any) -> np.ndarray:
        return plain(self.float() if self.dtype == torch.bfloat16 else self, **options)

    torch.Tensor.numpy = widened  # type: ignore[assignment, method-assign]
    try:
        yield
    finally:
        torch.Tensor.numpy = plain  # type: ignore[method-assign]
