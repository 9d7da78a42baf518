"""Refuse pipelines whose steps would move the picture without its labels, or do nothing."""

from collections.abc import Iterator
from typing import Any

from mmpose.datasets import transforms as stock
from torch import nn

from cjl_mm.datasets import FitView
from cjl_mm.exceptions import ConfigError

_MOVE_THE_BOX = stock.RandomBBoxTransform | stock.RandomHalfBody | stock.TopdownAffine


def steps_of(dataset: Any) -> list[Any]:
    """Return the pipeline steps of a dataset, of the datasets within it, and within steps."""
    members = [dataset.dataset] if hasattr(dataset, "dataset") else getattr(dataset, "datasets", ())
    own = _flattened(getattr(dataset, "pipeline", None))
    return [*own, *(step for member in members for step in steps_of(member))]


def require_one_geometry(steps: list[Any]) -> None:
    """Refuse MMPose's geometric steps beside one of our views."""
    if not any(isinstance(step, FitView) for step in steps):
        return
    for step in steps:
        if isinstance(step, stock.RandomFlip):
            raise ConfigError(
                "RandomFlip would mirror the view but not its targets, and films are set to face "
                "one way anyhow; remove it"
            )
        if isinstance(step, _MOVE_THE_BOX):
            raise ConfigError(
                f"{type(step).__name__} works on a box, which FitView and RandomView ignore; "
                "remove it, and use RandomView's zoom, degrees and shift"
            )


def require_mirroring_for_flip_test(model: nn.Module, training_config: object) -> None:
    """Refuse ``flip_test`` for a model that never sees a mirrored film."""
    flips = any(getattr(part, "test_cfg", {}).get("flip_test") for part in model.modules())
    if flips and "RandomFlip" not in str(training_config):
        raise ConfigError(
            "flip_test averages in a mirrored film, which training never shows; set flip_test=False"
        )


def _flattened(step: Any) -> Iterator[Any]:
    inner = getattr(step, "transforms", ())
    for member in inner if isinstance(inner, list | tuple) else [inner]:
        yield member
        yield from _flattened(member)
