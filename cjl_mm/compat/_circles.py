"""Let MMPose draw keypoints with NumPy 2.4, whose ``int()`` refuses an array of one element.

This can go when its visualiser passes the radius as a number.
"""

from functools import wraps
from typing import Any

import numpy as np


def draw_circles_of_any_radius() -> None:
    """Wrap ``draw_circles`` of MMPose's OpenCV visualiser."""
    from mmpose.visualization.opencv_backend_visualizer import OpencvBackendVisualizer

    plain = OpencvBackendVisualizer.draw_circles

    @wraps(plain)
    def draw_circles(self: Any, center: Any, radius: Any, *args: Any, **kwargs: Any) -> Any:
        if self.backend == "opencv":
            radius = np.asarray(radius).item()
        return plain(self, center, radius, *args, **kwargs)

    OpencvBackendVisualizer.draw_circles = draw_circles
