"""The last step of every pipeline."""

from typing import Any

import numpy as np
from mmpose.datasets.transforms import PackPoseInputs
from mmpose.registry import TRANSFORMS

from cjl_mm.imaging import standardise

_FOR_MAPPING_BACK = (
    "ori_shape",
    "img_shape",
    "input_size",
    "input_center",
    "input_scale",
    "film_matrix",
)
_FOR_REPORTS = ("id", "img_id", "img_path", "upright_matrix", "spacing_mm", "device", "domain")
_FOR_STOCK_PARTS = ("dataset_name", "flip_indices", "standardised")
_OPTIONAL_TARGETS = ("patch_contours", "keypoints_seen")


@TRANSFORMS.register_module()
class PackFilm(PackPoseInputs):
    """Standardise the view, and pack it with its targets and with what the metric needs.

    Required keys:
        ``img``, and the other keys that ``LoadFilm`` and a view add.

    Returned keys:
        Only ``inputs`` and ``data_samples``, as from MMPose's ``PackPoseInputs``.

    Args:
        channels: 3 repeats the grey view, for stock backbones that expect colour.
        extra_keys: More entries to pass on as the sample's meta information.
        pack_transformed: Pack the view as an 8-bit colour picture, with the labels in its pixels.
            MMPose's ``browse_dataset.py`` sets this in order to draw it.
    """

    def __init__(
        self, channels: int = 1, extra_keys: tuple[str, ...] = (), pack_transformed: bool = False
    ) -> None:
        own_keys = (*_FOR_MAPPING_BACK, *_FOR_REPORTS, *_FOR_STOCK_PARTS, *_OPTIONAL_TARGETS)
        super().__init__((*own_keys, *extra_keys), pack_transformed)
        self.channels = channels

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        grey = results["img"]
        if grey.ndim == 3:  # from MMPose's LoadImage
            grey = grey.mean(axis=2, dtype=np.float32)
        if self.pack_transformed:
            picture = np.dstack([grey.round().clip(0, 255).astype(np.uint8)] * 3)
            return super().transform({**results, "img": picture})
        view = np.dstack([standardise(grey)] * self.channels)
        return super().transform({**results, "img": view, "standardised": True})
