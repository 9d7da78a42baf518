"""A poorer copy of a test film, to measure how much a model depends on image quality."""

import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import shrink


@TRANSFORMS.register_module()
class DegradeFilm(BaseTransform):
    """Make a film coarse, noisy and heavily compressed. It follows ``LoadFilm``.

    The noise depends on the film's name alone, so every model gets the same copy.

    Required keys:
        ``img_path``.

    Modified keys:
        ``film`` and ``film_matrix``.

    Args:
        side: The film is shrunk to at most this many pixels a side.
        noise: The SD of Gaussian noise, as a share of the film's own SD.
        quality: Of the JPEG that it is then saved as, from 0 to 100.
    """

    def __init__(self, side: int = 400, noise: float = 0.25, quality: int = 20) -> None:
        self.side = side
        self.noise = noise
        self.quality = quality

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        small, to_small = shrink(results["film"], self.side / max(results["film"].shape))
        seed = zlib.crc32(Path(results["img_path"]).stem.encode(errors="replace"))
        noisy = np.random.default_rng(seed).normal(small, self.noise * small.std())
        settings = [cv2.IMWRITE_JPEG_QUALITY, self.quality]
        _, jpeg = cv2.imencode(".jpg", noisy.round().clip(0, 255).astype(np.uint8), settings)
        results["film"] = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
        results["film_matrix"] = to_small @ results["film_matrix"]
        return results
