"""Let MMPose's transforms of 8-bit colour images work on grey views of floats from 0 to 255.

Albumentations takes floats to range from 0 to 1, and the others need three channels. This can go
when they accept any image.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

_Transform = Callable[[Any, dict[str, Any]], dict[str, Any]]


def accept_grey_views() -> None:
    """Wrap the stock transforms that change an image's colours."""
    from mmpose.datasets import transforms

    for name in ("Albumentation", "PhotometricDistortion", "YOLOXHSVRandomAug"):
        stock = getattr(transforms, name)
        stock.transform = _through_8_bit_colour(stock.transform)
    # MMPose looks for the pixel-level transforms where earlier Albumentations kept them.
    library = transforms.common_transforms.albumentations
    if library and not hasattr(library.augmentations, "transforms"):
        library.augmentations.transforms = library.augmentations.pixel.transforms


def _through_8_bit_colour(transform: _Transform) -> _Transform:
    @wraps(transform)
    def wrapped(self: Any, results: dict[str, Any]) -> dict[str, Any]:
        view = results.get("img")
        if "film" not in results or view is None or view.ndim != 2:
            return transform(self, results)
        results["img"] = np.dstack([view.round().clip(0, 255).astype(np.uint8)] * 3)
        results = transform(self, results)
        results["img"] = np.atleast_3d(results["img"]).mean(axis=2, dtype=np.float32)
        return results

    return wrapped
