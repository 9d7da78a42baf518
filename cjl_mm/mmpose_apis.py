"""Make MMPose's inference APIs refuse a skull that is mirrored, turned or inverted.

They cannot turn a film as ``Detector`` does, and would return wrong points without a warning.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from mmengine.dataset import Compose

from cjl_mm.datasets import LoadFilm
from cjl_mm.exceptions import FilmError
from cjl_mm.io import film_from_array
from cjl_mm.io.labels.entries import are_of_a_skull


def require_upright_films() -> None:
    """Add the check to the pipelines that ``inference_topdown`` and the inferencers build."""
    from mmpose.apis import inference
    from mmpose.apis.inferencers import base_mmpose_inferencer

    inference.Compose = base_mmpose_inferencer.Compose = _checked_pipeline


def _checked_pipeline(steps: Sequence[Any]) -> Compose:
    pipeline = Compose(steps)
    for index, step in enumerate(pipeline.transforms):
        if isinstance(step, LoadFilm):
            pipeline.transforms.insert(index + 1, _require_upright)
            break
    return pipeline


def _require_upright(sample: dict[str, Any]) -> dict[str, Any]:
    names = list(sample.get("keypoint_name2id", ()))
    is_a_skull = are_of_a_skull(names)
    if is_a_skull and (
        how := _default_locator()(film_from_array(sample["film"])).orientation.describe()
    ):
        raise FilmError(
            f"{sample.get('img_path') or 'the film'}: is {how}; set it upright, or use "
            "cjl_mm.Detector, which does that itself"
        )
    return sample


@cache
def _default_locator() -> Any:
    from cjl_mm.inference import Detector  # training has no need of ONNX Runtime

    return Detector().locator
