"""Draw predictions and their maps beside the labels, for ``--show-dir``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from mmpose.structures import PoseDataSample
from PIL import Image

from cjl_mm.anatomy import Schema
from cjl_mm.engine._sample_picture import draw_sample, keep_maps
from cjl_mm.io import atomic_path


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
