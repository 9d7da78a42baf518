import numpy as np
import pytest
import torch
from mmengine import Config
from mmengine.optim import build_optim_wrapper

from cjl_mm.benchmark.recipes import Recipe
from cjl_mm.engine import resize_config
from cjl_mm.engine.configs import parts
from cjl_mm.engine.variables import ineffective_override
from cjl_mm.exceptions import ConfigError
from tests.helpers import MODEL_CONFIGS, ROOT
from tests.training import atlas_batch, build_model, set_everywhere

pytestmark = pytest.mark.slow

SMALL = (64, 96)
ABLATIONS_WITH_CONTOURS = "ablations/cam", "ablations/cnn_contours", "ablations/drm"


def small(name, base=None):
    recipe = Recipe(ROOT / "configs" / name, base and Recipe(ROOT / "configs" / base))
    return without_downloads(recipe.with_options({"input_size": SMALL}).load())


def without_downloads(cfg):
    set_everywhere(cfg.model, "pretrained", False)
    set_everywhere(cfg.model, "init_cfg", None)
    return cfg


@pytest.mark.parametrize("name", MODEL_CONFIGS)
def test_every_parameter_has_a_gradient_within_three_steps(name):
    torch.manual_seed(0)
    np.random.seed(0)
    cfg = without_downloads(Config.fromfile(ROOT / "configs" / name))
    assert ineffective_override(cfg) is None
    resize_config(cfg, SMALL)
    for part in parts(cfg.model):  # the blocks of a ViT are all alike
        if part.get("type") == "TimmViT":
            part.depth = 3
    if name == "baselines/fpa.py":  # its glimpses cost the same at any input size
        cfg.model.head.update(glimpse=16, train_steps=1, test_steps=1)
        cfg.model.head.trunk.layers = (1, 1, 1, 1)
    if name.startswith("ablations/"):  # the paper's own config tries the full-size networks
        cfg = small(name, "cjl_compact.py")
    model = build_model(cfg)
    if name.startswith("ablations/"):
        assert sum(each.numel() for each in model.parameters()) < 15e6
    optimiser = build_optim_wrapper(model, cfg.optim_wrapper)
    batch = model.data_preprocessor(atlas_batch(cfg.train_dataloader, films=1), training=True)
    waiting = {name: each for name, each in model.named_parameters() if each.requires_grad}
    trained = list(waiting.values())
    for _ in range(3):
        sum((losses := model(**batch, mode="loss")).values()).backward()
        # DistributedDataParallel needs every parameter to take part in every step.
        assert all(each.grad.sum().isfinite() for each in trained)
        waiting = {name: each for name, each in waiting.items() if not each.grad.any()}
        optimiser.step()
        optimiser.zero_grad()
        if not waiting:
            break
    assert not list(waiting)
    if name.startswith("ablations/"):
        assert ("loss_contour" in losses) == name.startswith(ABLATIONS_WITH_CONTOURS)
    # MMEngine stores a plain dict, without the versions by which MMPose's heads rename weights.
    model.load_state_dict(dict(model.state_dict()), strict=True)

    with torch.no_grad():
        (sample,) = model.eval().test_step(atlas_batch(cfg.test_dataloader, films=1))
    assert sample.pred_instances.keypoints.shape == sample.gt_instances.keypoints.shape
    assert np.isfinite(sample.pred_instances.keypoints).all()


def test_a_second_stage_follows_any_first_one():
    cfg = small("cjl_two_stage.py", "baselines/compact/rtmpose.py")
    model = build_model(cfg)
    assert sum(each.numel() for each in model.parameters()) < 15e6
    losses = model(**model.data_preprocessor(atlas_batch(cfg.train_dataloader), True), mode="loss")
    assert sum(losses.values()).isfinite()
    with torch.no_grad():
        (sample,) = model.eval().test_step(atlas_batch(cfg.test_dataloader, films=1))
    assert np.isfinite(sample.pred_instances.keypoints).all()


@pytest.mark.parametrize("name", ["simple_baseline.py", "rtmpose.py"])
def test_the_heads_of_mmpose_train_in_bf16(name):
    cfg = small(f"baselines/compact/{name}")
    cfg.optim_wrapper.type = "CpuAmpOptimWrapper"
    model = build_model(cfg)
    optimiser = build_optim_wrapper(model, cfg.optim_wrapper)
    logged = model.train_step(atlas_batch(cfg.train_dataloader, films=1), optimiser)
    assert logged["loss"].isfinite()
    assert 0 <= logged["acc_pose"] <= 1


def test_another_input_size_reaches_all_that_is_derived_from_it():
    cfg = small("baselines/compact/simple_baseline.py")
    assert cfg.model.head.decoder.heatmap_size == (16, 24)
    assert cfg.model.head.decoder.sigma == pytest.approx(2 * 96 / 384, abs=1e-3)
    assert cfg.test_dataloader.dataset.pipeline[1].input_size == SMALL


def test_a_config_without_an_input_size_cannot_be_given_another():
    with pytest.raises(ConfigError, match="unknown variable 'input_size'"):
        small("_base_/runtime.py")
