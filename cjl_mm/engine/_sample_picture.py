"""Draw what a model predicts on one film, with its maps."""

from collections.abc import Iterator

import numpy as np
from mmengine.model import is_model_wrapper
from mmengine.structures import PixelData
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.datasets import reference_points
from cjl_mm.imaging import transform_points
from cjl_mm.io import read_film
from cjl_mm.reporting import PredictedMap, draw_comparison

CONTOUR_BLUE, LANDMARK_YELLOW = (0, 150, 255), (255, 210, 0)


def keep_maps(model: nn.Module) -> None:
    """Make a model return its maps with each prediction."""
    estimator = model.module if is_model_wrapper(model) else model
    getattr(estimator, "test_cfg", {}).update(output_heatmaps=True)


def draw_sample(sample: PoseDataSample, schema: Schema, pen: int = 1) -> np.ndarray:
    """Draw a tested film's points over its contour maps in blue and its heatmaps in yellow."""
    to_file = np.linalg.inv(sample.get("upright_matrix", np.eye(3)))
    return draw_comparison(
        read_film(sample.img_path).pixels,
        transform_points(to_file, reference_points(sample.gt_instances.to_dict())),
        transform_points(to_file, sample.pred_instances.keypoints[0]),
        schema,
        pen,
        maps=list(_maps(sample, len(schema), to_file)),
    )


def _maps(sample: PoseDataSample, landmarks: int, to_file: np.ndarray) -> Iterator[PredictedMap]:
    fields = sample.get("pred_fields", PixelData())
    layers: list[tuple[Tensor, tuple[int, int, int]]] = []
    if "contour_heatmaps" in fields:
        layers.append((fields.get("contour_heatmaps"), CONTOUR_BLUE))
    if "heatmaps" in fields and len(heatmaps := fields.get("heatmaps")) == landmarks:
        # Heads differ in their peaks' height, so each map is shown relative to its own.
        peaks = heatmaps.amax(dim=(1, 2), keepdim=True).clamp(min=1e-9)
        layers.append((heatmaps / peaks, LANDMARK_YELLOW))
    for maps, colour in layers:
        cell = sample.input_scale / maps.shape[:0:-1]
        pixel = sample.input_scale / sample.input_size
        to_upright = np.diag([*cell, 1])
        to_upright[:2, 2] = sample.input_center + (cell - pixel - sample.input_scale) / 2
        yield PredictedMap(maps.amax(dim=0).float().cpu().numpy(), to_file @ to_upright, colour)
