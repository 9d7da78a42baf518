"""The last step of every pipeline."""

from typing import Any

import numpy as np
from mmpose.datasets.transforms import PackPoseInputs
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import standardise

_FOR_MAPPING_BACK = ("ori_shape", "img_shape", "input_size", "input_center", "input_scale")
_FOR_REPORTS = ("id", "img_id", "img_path", "upright_matrix", "spacing_mm", "device", "domain")


@TRANSFORMS.register_module()
class PackFilm(PackPoseInputs):
    """Standardise the view and pack it with what the metric needs.

    Args:
        channels: 3 repeats the grey view, for stock backbones that expect colour.
        extra_keys: More entries to pass on as the sample's meta information.
    """

    def __init__(self, channels: int = 1, extra_keys: tuple[str, ...] = ()) -> None:
        super().__init__(meta_keys=(*_FOR_MAPPING_BACK, *_FOR_REPORTS, *extra_keys))
        self.channels = channels

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        view = np.dstack([standardise(results["img"])] * self.channels)
        return super().transform({**results, "img": view})
