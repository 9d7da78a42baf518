"""The grid of cells on which targets and predictions lie."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from torch import Tensor

from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size

Array = TypeVar("Array", np.ndarray, Tensor)


@dataclass(frozen=True)
class Grid:
    """The cells of a map. As in resizing, cell i lies at pixel ``stride * (i + 0.5) - 0.5``."""

    input_size: Size
    stride: int

    def __post_init__(self) -> None:
        require_multiple(self.input_size, self.stride, "the heatmap stride")

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return self.input_size[1] // self.stride, self.input_size[0] // self.stride

    def cell_centres(self) -> np.ndarray:
        """Return the (2, H, W) x and y of the cells, in input pixels."""
        return (self.stride * (np.indices(self.shape)[::-1] + 0.5) - 0.5).astype(np.float32)

    def to_cells(self, pixels: Array) -> Array:
        """Convert positions from input pixels to cells."""
        return (pixels + 0.5) / self.stride - 0.5


def require_multiple(input_size: Size, step: int, what: str) -> None:
    """Refuse a size that ``step`` does not divide, and name the nearest one that it does."""
    if any(side % step for side in input_size):
        nearest = tuple(max(round(side / step), 1) * step for side in input_size)
        raise ConfigError(
            f"input_size {tuple(input_size)} is not a multiple of {what}, {step}; use {nearest}"
        )
