"""Read a film from a file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from cjl_mm.exceptions import FilmError


@dataclass(frozen=True)
class Film:
    """A film as a viewer shows it: (H, W) uint8 pixels, and the (x, y) spacing if it is known."""

    pixels: np.ndarray
    spacing_mm: tuple[float, float] | None = None
    spacing_source: str | None = None
    warnings: tuple[str, ...] = ()


def read_film(path: str | Path) -> Film:
    try:
        with Image.open(path) as image:
            return Film(np.asarray(ImageOps.exif_transpose(image).convert("L")))
    except OSError as error:
        raise FilmError(f"{path}: not a readable image ({error}); export it again") from error
