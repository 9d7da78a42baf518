import numpy as np
import pytest
import torch
from mmengine import Config
from scipy.ndimage import map_coordinates

from cjl_mm.anatomy import load_schema
from cjl_mm.codecs import ContourHeatmap
from cjl_mm.engine import apply_options, launch
from cjl_mm.exceptions import ConfigError
from tests.helpers import ROOT
from tests.training import DATASETS, atlas_batch, build_model, set_everywhere, short_config

TRACED = load_schema("isbi19-traced")


def at(ridges, pixels):
    return map_coordinates(ridges, ((pixels[::-1] + 0.5) / 4 - 0.5)[:, None], order=1)[0]


def test_the_traced_targets_pass_the_landmarks_and_the_nose_in_a_random_view():
    size = (320, 384)
    steps = [dict(type="LoadFilm", cache_side=400), dict(type="RandomView", input_size=size)]
    steps += [dict(type="GenerateTarget", encoder=dict(type="ContourHeatmap", input_size=size))]
    np.random.seed(0)
    sample = DATASETS.build(
        dict(type="AtlasDataset", num_films=2, schema="isbi19-traced", pipeline=steps)
    )[0]
    points, ridges = sample["transformed_keypoints"][0], sample["contour_heatmaps"]
    for landmark, outline in TRACED.directional_targets.items():
        assert at(ridges[outline], points[landmark]) > 0.7, TRACED.names[landmark]
    # No spline through these 19 landmarks reaches the tip of the nose.
    assert sample["outlines"][0, :, 0].max() > sample["keypoints"][0, :, 0].max() + 15


def test_a_film_that_could_not_be_traced_is_masked():
    points, outlines = np.ones((1, 19, 2)), np.full((7, 96, 2), np.nan)
    codec = ContourHeatmap((64, 64))
    assert not codec.encode(points, np.ones((1, 19)), TRACED, outlines)["contour_weights"].any()
    with pytest.raises(ConfigError, match="no outlines"):
        codec.encode(points, np.ones((1, 19)), TRACED)


def test_the_schema_alone_switches_a_config_to_traced_targets(tmp_path):
    model = launch.train(short_config(tmp_path, schema="isbi19-traced")).model
    assert model.head.contour_decoder[-1].out_channels == len(TRACED.outlines)
    with pytest.raises(ConfigError, match="the same `schema`"):
        launch.train(short_config(tmp_path / "b", **{"model.head.schema": "isbi19-traced"}))


@pytest.mark.parametrize("schema", ["isbi19", "isbi19-traced"])
def test_a_second_stage_learns_the_contours_in_its_patches(schema):
    cfg = Config.fromfile(ROOT / "configs/cjl_two_stage.py")
    options = {"second_stage_patches.contour_stride": 4, "model.refiner.contour_weight": 20}
    apply_options(cfg, {**options, "schema": schema, "input_size": (96, 128)})
    set_everywhere(cfg.model, "pretrained", False)
    set_everywhere(cfg.model, "init_cfg", None)
    np.random.seed(0)
    batch = atlas_batch(cfg.train_dataloader, films=1)
    sample, chin = batch["data_samples"][0], TRACED.index("Pog")
    assert at(sample.patch_contours[chin], sample.patch_points[chin]) > 0.7

    model = build_model(cfg)
    losses = model(**model.data_preprocessor(batch, True), mode="loss")
    expected = 20 * torch.tensor(sample.patch_contours).square().mean()  # it starts at zero
    assert losses["refiner.loss_contour"].item() == pytest.approx(expected.item())
