"""The paper's recipe learns, and its losses keep their balance at any size."""

import numpy as np
import pytest
import torch
from mmengine import Config

from cjl_mm.engine import launch, resize_config
from tests.helpers import DEMO, PAPER
from tests.training import atlas_batch, build_model

pytestmark = pytest.mark.slow

# The most literal reading of the paper, which does not learn.
PLAIN_MEANS_UNCLIPPED = {
    "model.head.loss_heatmap.type": "LogisticHeatmapLoss",
    "model.head.contour_branch.loss.type": "ContourMSELoss",
    "optim_wrapper.clip_grad": None,
    "custom_hooks": [],
}


def paper_on_tiny_networks(work_dir, size, **options):
    """The paper's targets, losses and optimiser, with the demo's networks and no augmentation."""
    cfg, tiny = launch.load_config(PAPER, options, work_dir), Config.fromfile(DEMO)
    resize_config(cfg, size)
    resize_config(tiny, size)
    cfg.model.backbone, cfg.model.neck = tiny.model.backbone, tiny.model.neck
    cfg.model.head.update(channels=48, dilations=[1])
    cfg.model.head.contour_branch.update(in_channels=64, channels=32)

    films = dict(type="AtlasDataset", schema="isbi19", num_films=3)
    load, *_, targets, pack = cfg.train_pipeline
    pipeline = [load, dict(type="FitView", input_size=size), targets, pack]
    cfg.train_dataloader.update(batch_size=3, num_workers=0, persistent_workers=False)
    cfg.train_dataloader.dataset = dict(films, pipeline=pipeline)
    cfg.val_dataloader.dataset = dict(films, pipeline=cfg.test_pipeline, test_mode=True)
    cfg.allow_leaks = True
    cfg.default_hooks.checkpoint.update(interval=-1, save_last=False)
    return cfg


@pytest.mark.parametrize(("options", "learns"), [({}, True), (PLAIN_MEANS_UNCLIPPED, False)])
def test_the_papers_recipe_overfits_three_films(tmp_path, options, learns):
    cfg = paper_on_tiny_networks(tmp_path, (96, 128), **options)
    cfg.train_cfg.update(max_epochs=120, val_interval=120)
    figures = launch.train(cfg, progress=True).message_hub
    error = figures.get_scalar("val/normalised/MRE").current()
    # A cell of this view's heatmaps is about 7 mm wide.
    assert error < 6 if learns else error > 20


def small_over_large(**options):
    """Each loss's (value, gradient norm) before training, at 192 × 224 over that at 640 × 800."""

    def at(size):
        torch.manual_seed(0)
        cfg = paper_on_tiny_networks(None, size, **options)
        model = build_model(cfg)
        batch = model.data_preprocessor(atlas_batch(cfg.train_dataloader, films=1), training=True)
        for name, loss in model(**batch, mode="loss").items():
            model.zero_grad()
            loss.backward(retain_graph=True)
            norm = torch.nn.utils.clip_grad_norm_(model.parameters(), torch.inf)
            yield name, np.array([loss.item(), norm.item()])

    large = dict(at((640, 800)))
    return {name: small / large[name] for name, small in at((192, 224))}


def test_each_loss_starts_alike_in_a_small_view_and_in_the_papers():
    values, gradients = zip(*small_over_large().values(), strict=True)
    assert values == pytest.approx([1, 1, 1], abs=0.1)
    assert gradients == pytest.approx([1, 1, 1], abs=0.5)


def test_a_plain_mean_of_the_contours_would_fade_in_the_papers_view():
    assert small_over_large(**PLAIN_MEANS_UNCLIPPED)["loss_contour"].min() > 3


@pytest.mark.parametrize("name", ["cjl_vitb_vgg19.py", "baselines/afpf.py"])
def test_heatmaps_start_at_the_share_of_the_view_that_a_disc_covers(name):
    cfg = Config.fromfile(PAPER.parent / name)
    cfg.model = head_alone(cfg)
    contours, fused = torch.randn(1, 768, 4, 4), torch.randn(1, 64, 16, 16)
    share = torch.pi * 41**2 / (640 * 800)
    logits = build_model(cfg)([contours, fused]).logits
    assert logits.median().sigmoid().item() == pytest.approx(share, rel=0.3)


def head_alone(cfg):
    head = dict(cfg.model.head, in_channels=64)
    if "contour_branch" in head:
        head["contour_branch"].update(in_channels=768)
    return head


def test_a_child_config_may_name_another_loss_without_deleting_keys():
    cfg = launch.load_config(PAPER, {"model.head.loss_heatmap.type": "SoftmaxHeatmapLoss"})
    cfg.model = head_alone(cfg)
    assert abs(build_model(cfg).to_logits.bias).max() < 1
