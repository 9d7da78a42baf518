"""Draw a run's predictions and maps over its films."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from mmengine.structures import PixelData
from mmpose.registry import HOOKS
from mmpose.structures import PoseDataSample
from PIL import Image
from torch import Tensor, nn

from cjl_mm.anatomy import Schema
from cjl_mm.datasets import reference_points
from cjl_mm.imaging import transform_points
from cjl_mm.io import atomic_path, read_film
from cjl_mm.reporting import PredictedMap, draw_comparison

CONTOUR_BLUE, LANDMARK_YELLOW = (0, 150, 255), (255, 210, 0)


@HOOKS.register_module()
class OverlayHook(Hook):
    """Draw every ``interval``-th film of validation and testing to ``out_dir/ID_STEM.jpg``."""

    def __init__(
        self,
        enable: bool = False,
        out_dir: str | None = None,
        interval: int = 1,
        show: bool = False,
        wait_time: float = 1,
    ) -> None:
        self.enable = enable
        self.out_dir = out_dir
        self.interval = interval
        self.show = show
        self.wait_time = wait_time

    def before_run(self, runner: Runner) -> None:
        if self.enable:
            keep_maps(runner.model)

    def after_val_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[PoseDataSample]
    ) -> None:
        self._draw(runner, runner.val_evaluator.dataset_meta, outputs)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[PoseDataSample]
    ) -> None:
        self._draw(runner, runner.test_evaluator.dataset_meta, outputs)

    def _draw(
        self, runner: Runner, meta: dict[str, Any], samples: Sequence[PoseDataSample]
    ) -> None:
        for sample in samples:
            if not self.enable or sample.id % self.interval:
                continue
            picture = draw_sample(sample, Schema.from_dict(meta["schema"]))
            name = f"{sample.id:04d}_{Path(sample.img_path).stem}"
            if self.out_dir:
                with atomic_path(Path(self.out_dir, f"{name}.jpg")) as partial:
                    Image.fromarray(picture).save(partial, quality=90)
            if self.show:
                runner.visualizer.show(picture, win_name=name, wait_time=self.wait_time)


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
