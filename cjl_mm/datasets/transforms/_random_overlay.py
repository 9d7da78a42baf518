"""Augmentation by superimposed anatomy, of which a projection image is full."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import standardise


@TRANSFORMS.register_module()
class RandomOverlay(BaseTransform):
    """Let other patches of the film shine through each one. It goes after ``RandomPatches``.

    Modified keys:
        ``patches``.

    Args:
        contrast: The overlay's largest SD, as a share of the patch's own.
        prob: How often a patch gets one.
    """

    def __init__(self, contrast: float = 0.5, prob: float = 0.7) -> None:
        self.contrast = contrast
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        patches = results["patches"]
        count = len(patches)
        # Turned, so that no overlay shows a landmark as it usually lies.
        overlays = np.rot90(np.random.permutation(patches), np.random.randint(1, 4), axes=(1, 2))
        shares = np.random.uniform(-self.contrast, self.contrast, count)
        amounts = shares * patches.std(axis=(1, 2)) * (np.random.rand(count) < self.prob)
        mixed = patches + amounts[:, None, None] * standardise(overlays)
        results["patches"] = mixed.clip(0, 255).astype(np.float32)
        return results
