import numpy as np
import pytest
import torch
from mmengine.optim import build_optim_wrapper

from cjl_mm.engine.launch import load_config
from tests.helpers import ROOT
from tests.training import atlas_batch, build_model, set_everywhere

CONFIGS = sorted(path for path in (ROOT / "configs").rglob("*.py") if "_base_" not in path.parts)
ABLATIONS = [path for path in CONFIGS if "ablations" in path.parts]


def shrunk(path):
    """The config's own networks, on a small view and without downloads."""
    cfg = load_config(path)
    parts = [cfg.model, cfg.train_dataloader, cfg.test_dataloader]
    set_everywhere(parts, "input_size", (96, 128), where=lambda part: part["input_size"][0] > 64)
    set_everywhere(parts, "pretrained", False)
    return cfg


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_every_parameter_has_a_gradient_within_three_steps(path):
    torch.manual_seed(0)
    np.random.seed(0)
    cfg = shrunk(path)
    model = build_model(cfg)
    optimiser = build_optim_wrapper(model, cfg.optim_wrapper)
    batch = model.data_preprocessor(atlas_batch(cfg.train_dataloader, films=1), training=True)
    waiting = dict(model.named_parameters())
    for _ in range(3):
        sum(model(**batch, mode="loss").values()).backward()
        # DistributedDataParallel needs every parameter to take part in every step.
        assert all(each.grad.isfinite().all() for each in model.parameters())
        waiting = {name: each for name, each in waiting.items() if not each.grad.any()}
        optimiser.step()
        optimiser.zero_grad()
    assert not list(waiting)

    with torch.no_grad():
        (sample,) = model.eval().test_step(atlas_batch(cfg.test_dataloader, films=1))
    assert sample.pred_instances.keypoints.shape == sample.gt_instances.keypoints.shape
    assert np.isfinite(sample.pred_instances.keypoints).all()


@pytest.mark.parametrize("path", ABLATIONS, ids=lambda path: path.stem)
def test_an_ablation_also_applies_to_the_compact_base(path, tmp_path):
    text = path.read_text().replace(
        "../cjl_vitb_vgg19.py", (ROOT / "configs/cjl_compact.py").as_posix()
    )
    (tmp_path / path.name).write_text(text)
    cfg = shrunk(tmp_path / path.name)
    model = build_model(cfg)
    losses = model(**model.data_preprocessor(atlas_batch(cfg.train_dataloader), True), mode="loss")
    assert sum(losses.values()).isfinite()
    assert ("loss_contour" in losses) == path.stem.startswith("cam")
