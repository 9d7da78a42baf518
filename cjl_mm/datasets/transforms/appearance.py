"""Vary a film's contrast, sharpness and noise, as other devices and copies would."""

import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import shrink, size_of


@TRANSFORMS.register_module()
class XrayAppearance(BaseTransform):
    """Vary the tone curve, local contrast, shading, sharpness and noise of 0–255 images.

    Modified keys:
        ``img``, or the one that ``key`` names.

    Args:
        strength: Scales every change; 0 leaves the images as they are.
        key: The entry to change: one image, or a stack whose images vary independently.
    """

    def __init__(self, strength: float = 1, key: str = "img") -> None:
        self.strength = strength
        self.key = key

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        images = results[self.key] / 255
        for index in np.ndindex(images.shape[:-2]):
            self._vary(images[index])
        images *= 255
        results[self.key] = images
        return results

    def _vary(self, image: np.ndarray) -> None:
        """Change a 0–1 image in place: copies of a large view cost more than the arithmetic."""
        size = size_of(image)
        image.clip(1e-12, 1, out=image)  # powers of exactly 0 are several times slower
        image **= float(np.exp(self._amount(-0.6, 0.6)))
        if _chance(0.5):  # an S-shaped tone curve, or its opposite
            image += self._amount(-0.12, 0.12) * np.sin(2 * np.pi * image)
        if _chance(0.4):  # local contrast enhancement
            cells = np.random.randint(6, 24)
            coarse = cv2.resize(image, (cells, cells), interpolation=cv2.INTER_AREA)
            background = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
            image += self._amount(-0.2, 1) * (image - background)
        if _chance(0.5):  # uneven exposure, as from a soft-tissue filter
            shading = np.random.randn(3, 3).astype(np.float32) * self._amount(0, 0.15)
            image *= 1 + cv2.resize(shading, size, interpolation=cv2.INTER_CUBIC)
        if _chance(0.7):  # from blurred to sharpened
            blurred = cv2.GaussianBlur(image, (0, 0), np.random.uniform(0.6, 1.6))
            image += self._amount(-1, 1.5) * (image - blurred)
        if _chance(0.5):
            generator = np.random.default_rng(np.random.randint(2**31))
            noise = generator.standard_normal(image.shape, np.float32)
            image += self._amount(0, 0.12) * image.std() * noise
        image.clip(0, 1, out=image)

    def _amount(self, low: float, high: float) -> float:
        return self.strength * np.random.uniform(low, high)


def _chance(probability: float) -> bool:
    return np.random.rand() < probability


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
        quality: The JPEG quality with which it is then compressed, from 0 to 100.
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
