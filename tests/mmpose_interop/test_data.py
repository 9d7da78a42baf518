"""Stock transforms, preprocessors, dataset wrappers and hooks, on our films."""

import numpy as np
import pytest
import torch
from mmpose.registry import DATASETS, MODELS, TRANSFORMS

from cjl_mm.engine import launch
from cjl_mm.io import write_atlas_warp
from tests.helpers import write_labelled_warps
from tests.training import atlas_batch, short_config

pytestmark = pytest.mark.slow

IMAGENET = dict(
    type="PoseDataPreprocessor", mean=[123.7, 116.3, 103.5], std=[58.4, 57.1, 57.4], bgr_to_rgb=True
)


@pytest.mark.parametrize(
    "step",
    [
        dict(type="PhotometricDistortion"),
        dict(type="YOLOXHSVRandomAug"),
        dict(type="Albumentation", transforms=[dict(type="RandomBrightnessContrast", p=1)]),
        dict(type="Albumentation", transforms=[dict(type="CLAHE", p=1)]),
    ],
)
def test_a_stock_image_transform_varies_a_view_and_keeps_the_film(tmp_path, step):
    if step["type"] == "Albumentation":
        pytest.importorskip("albumentations")
    np.random.seed(0)
    sample = dict(img_path=str(write_atlas_warp(tmp_path / "a.png", 0).path))
    for ours in short_config().fit_view:
        sample = TRANSFORMS.build(ours)(sample)
    views = [TRANSFORMS.build(step)(dict(sample))["img"] for _ in range(5)]
    assert max(np.abs(view - sample["img"]).mean() for view in views) > 1
    for view in views:
        assert (view.shape, view.dtype) == (sample["img"].shape, np.float32)
        assert np.corrcoef(view.ravel(), sample["img"].ravel())[0, 1] > 0.7


def test_a_stock_preprocessor_normalises_only_what_is_not_standardised():
    preprocessor, batch = MODELS.build(IMAGENET), atlas_batch(short_config().test_dataloader)
    assert preprocessor(batch)["inputs"].std() == pytest.approx(1, abs=0.01)
    batch["inputs"] = [torch.full((3, 8, 8), 116.3)] * 2
    for sample in batch["data_samples"]:
        del sample.standardised
    assert preprocessor(batch)["inputs"][:, 1].abs().max() < 1e-5


def test_mmposes_own_pipeline_trains_and_is_scored_in_millimetres(tmp_path):
    cfg = short_config(tmp_path, **{"model.data_preprocessor": IMAGENET})
    start = [dict(type="LoadImage"), dict(type="GetBBoxCenterScale")]
    vary = [dict(type=name) for name in ("RandomFlip", "RandomHalfBody", "RandomBBoxTransform")]
    view, pack = dict(type="TopdownAffine", input_size=cfg.input_size), dict(type="PackPoseInputs")
    targets = dict(type="GenerateTarget", encoder=[cfg.codec, cfg.contour_codec])
    cfg.train_dataloader.dataset.pipeline = [*start, *vary, view, targets, pack]
    cfg.test_dataloader.dataset.pipeline = [*start, view, pack]
    launch.train(cfg.copy(), validate=False)
    launch.enable_overlays(cfg, tmp_path / "shown")
    assert launch.test(cfg, tmp_path / "epoch_1.pth")["device/atlas/MRE"] > 0
    assert len(list((tmp_path / "shown").iterdir())) == 5


@pytest.mark.parametrize("wrapper", ["ConcatDataset", "CombinedDataset"])
def test_public_and_own_films_train_together(tmp_path, data_root, wrapper):
    cfg = short_config(tmp_path)
    own = dict(type="LabelDataset", labels=write_labelled_warps(tmp_path / "own", [1, 2]))
    public = dict(
        type="ProtocolDataset", protocol="cross-device", split="train", data_root=str(data_root)
    )
    members = [dict(member, schema="isbi19") for member in (public, own)]
    if wrapper == "ConcatDataset":
        joined = dict(datasets=[dict(member, pipeline=cfg.train_pipeline) for member in members])
    else:
        metainfo = DATASETS.get("LabelDataset").METAINFO
        joined = dict(datasets=members, metainfo=metainfo, pipeline=cfg.train_pipeline)
    cfg.train_dataloader.dataset = dict(joined, type=wrapper)
    assert len(launch.train(cfg).train_dataloader.dataset) == 4


def test_save_best_auto_keeps_the_lowest_error(tmp_path):
    options = {
        "default_hooks.checkpoint": dict(save_best="auto"),
        "train_cfg": dict(max_epochs=3, val_interval=1),
    }
    hub = launch.train(short_config(tmp_path, **options)).message_hub
    errors = hub.get_scalar("val/normalised/MRE").data[0]
    (best,) = tmp_path.glob("best_*.pth")
    assert best.name == f"best_normalised_MRE_epoch_{errors.argmin() + 1}.pth"
