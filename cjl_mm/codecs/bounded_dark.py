"""Gaussian heatmaps whose DARK decoding cannot throw a point off its peak."""

import numpy as np
from mmpose.codecs import MSRAHeatmap
from mmpose.codecs.utils import get_heatmap_maximum
from mmpose.registry import KEYPOINT_CODECS


@KEYPOINT_CODECS.register_module()
class BoundedDARKHeatmap(MSRAHeatmap):
    """MMPose's ``MSRAHeatmap``, which keeps the highest cell where DARK would move it too far.

    DARK takes one Newton step from the highest cell. Where the map hardly curves there, as on
    a ridge, the step has no bound. Wide heatmaps at the input's own size are prone to that.
    """

    def decode(self, encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the points and their scores. No point lies over ``sigma`` from its peak."""
        refined, scores = super().decode(encoded)
        peaks = get_heatmap_maximum(encoded)[0][None] * self.scale_factor
        steps = np.linalg.norm((refined - peaks) / self.scale_factor, axis=-1, keepdims=True)
        return np.where(steps <= self.sigma, refined, peaks), scores
