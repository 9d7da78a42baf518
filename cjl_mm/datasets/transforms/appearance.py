"""Appearance augmentation: the ways in which X-ray devices and their software differ."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import size_of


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
