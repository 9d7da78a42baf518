"""Poorer copies of films, to measure and to lessen how much a model depends on image quality."""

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
        seed = zlib.crc32(Path(results["img_path"]).stem.encode(errors="replace"))
        return _degrade(results, self.side, self.noise, self.quality, seed)


@TRANSFORMS.register_module()
class RandomDegradation(BaseTransform):
    """Degrade some training films as ``DegradeFilm`` does, each by its own amount.

    ``XrayAppearance`` scales its noise to each patch's own contrast, which leaves a refiner
    unprepared for noise that drowns a faint edge.

    Modified keys:
        ``film`` and ``film_matrix``.

    Args:
        side: The range of the longer side, in pixels.
        noise: The range of the noise's SD, as a share of the film's own SD.
        quality: The range of the JPEG's quality.
        prob: How often a film is degraded.
    """

    def __init__(
        self,
        side: tuple[int, int] = (350, 800),
        noise: tuple[float, float] = (0, 0.3),
        quality: tuple[int, int] = (15, 70),
        prob: float = 0.2,
    ) -> None:
        self.ranges = side, noise, quality
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if np.random.rand() >= self.prob:
            return results
        side, noise, quality = (np.random.uniform(*limits) for limits in self.ranges)
        return _degrade(results, round(side), noise, round(quality), np.random.randint(2**31))


def _degrade(
    results: dict[str, Any], side: int, noise: float, quality: int, seed: int
) -> dict[str, Any]:
    small, to_small = shrink(results["film"], side / max(results["film"].shape))
    noisy = np.random.default_rng(seed).normal(small, noise * small.std())
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality]
    _, jpeg = cv2.imencode(".jpg", noisy.round().clip(0, 255).astype(np.uint8), settings)
    results["film"] = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
    results["film_matrix"] = to_small @ results["film_matrix"]
    return results
