"""A clinic's convention: where its doctors put each landmark, relative to a model's own point."""

from dataclasses import dataclass

import numpy as np

from cjl_mm.anatomy._offsets import typical_offsets
from cjl_mm.imaging import rms_radius


@dataclass(frozen=True)
class Convention:
    """An offset for each landmark in the skull's own frame, which follows a film however it lies.

    Args:
        shape: The (K, 2) landmarks that define the frame, centred and of RMS radius 1.
        offsets: The (K, 2) offsets in that frame.
    """

    shape: np.ndarray
    offsets: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Move a model's (K, 2) points to where the clinic would put them."""
        return points + self.offsets @ _to_film(self.shape, points)

    @classmethod
    def fit(cls, predicted: np.ndarray, labelled: np.ndarray) -> "Convention":
        """Learn from (N, K, 2) points of a model and their labels, which are NaN where missing."""
        shape = (predicted[0] - predicted[0].mean(axis=0)) / rms_radius(predicted[0])
        in_frame = np.array(
            [
                (labels - points) @ np.linalg.pinv(_to_film(shape, points))
                for points, labels in zip(predicted, labelled, strict=True)
            ]
        )
        return cls(shape, typical_offsets(in_frame))


def _to_film(shape: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the 2×2 map that best fits a centred shape to points, mirrored or stretched too."""
    return np.linalg.lstsq(shape, points, rcond=None)[0]
