"""Check that a model folder gives what its config's test loop would."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from mmengine import Config, DefaultScope
from mmengine.dataset import Compose, pseudo_collate

from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.inference import Locator
from cjl_mm.io import ATLAS_IMAGE, read_film

_VIEW_TOLERANCE = 0.05  # the mean difference, in the view's standard deviations
_POINT_TOLERANCE = 0.25  # the median distance, in the view's pixels


def exported_steps(cfg: Config) -> tuple[Any, Any]:
    """Return the ``FitView`` and the ``PackFilm`` of the test pipeline, which a folder stores."""
    steps = {step["type"]: step for step in cfg.test_dataloader.dataset.get("pipeline", ())}
    if not {"LoadFilm", "FitView", "PackFilm"} <= steps.keys():
        raise ConfigError(
            f"{cfg.filename}: a model folder prepares films by LoadFilm, FitView and PackFilm; "
            "train and test with those steps"
        )
    return steps["FitView"], steps["PackFilm"]


@torch.no_grad()
def require_same_results(cfg: Config, model: Any, locator: Locator) -> None:
    """Run the atlas through the config's test pipeline and torch model, and through the folder."""
    with DefaultScope.overwrite_default_scope("mmpose"):
        pipeline = Compose(cfg.test_dataloader.dataset.pipeline)
    schema, atlas = locator.manifest.schema, read_film(ATLAS_IMAGE)
    sample = dict(
        img_path=str(ATLAS_IMAGE),
        schema=schema,
        keypoints=np.zeros((1, len(schema), 2), np.float32),
        keypoints_visible=np.zeros((1, len(schema)), np.float32),
    )
    batch = model.data_preprocessor(pseudo_collate([pipeline(sample)]), False)
    view, to_view = locator.view_of(atlas.pixels)
    expected_view = batch["inputs"][0].numpy()
    if (
        expected_view.shape[1:] != view.shape
        or np.abs(expected_view - view).mean() > _VIEW_TOLERANCE
    ):
        raise ConfigError(
            f"{cfg.filename}: its test pipeline or data_preprocessor changes the view in a way "
            "that a model folder cannot store; train with only LoadFilm, FitView and PackFilm there"
        )
    (expected,) = model(**batch, mode="predict")
    # A second look at unseen landmarks is the detector's own, and no part of the test loop.
    one_look = Locator(replace(locator.manifest, tells_seen=False), locator.runtime)
    errors = one_look(atlas).estimate.points - expected.pred_instances.keypoints[0]
    # The median, because rounding may tip the choice between two equal peaks of one landmark.
    distance = np.median(np.linalg.norm(errors, axis=1)) * to_view[0, 0]
    if not distance <= _POINT_TOLERANCE:
        raise ModelError(
            f"{cfg.filename}: the exported graphs miss the torch model's points by {distance:.1f} "
            "px of the view; check for a custom predict() or test_cfg, which export cannot keep"
        )
