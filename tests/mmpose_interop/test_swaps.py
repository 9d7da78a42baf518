"""Each swap of a part, ours or MMPose's, either trains and tests or is refused in one line."""

import pytest
from mmpose.registry import MODELS

from cjl_mm.engine import launch
from cjl_mm.exceptions import ConfigError
from cjl_mm.models import DRMLoss
from tests.training import short_config

pytestmark = pytest.mark.slow

SIZE = (128, 160)
GAUSSIAN = dict(type="MSRAHeatmap", input_size=SIZE, heatmap_size=(32, 40), sigma=2)
UDP = dict(GAUSSIAN, type="UDPHeatmap")
SIMCC = dict(type="SimCCLabel", input_size=SIZE, sigma=4.0)
REGRESSION = dict(type="RegressionLabel", input_size=SIZE)
RESNET = dict(type="ResNet", depth=18, in_channels=1, out_indices=(0, 1, 2, 3))
RESNET_WIDTHS = [64, 128, 256, 512]
TINY_CNN = dict(type="TimmCNN", model_name="resnet10t", pretrained=False)
PYRAMID = dict(type="PyramidNeck", in_channels=RESNET_WIDTHS)
NO_CONTOURS = {"model.head.contour_branch": None}


def new(key, **part):
    return {key: dict(part, _delete_=True)}


def codec(encoder):
    return dict(targets=encoder)


def step(**settings):
    return dict(step=settings)


def heatmap_head(decoder, **more):
    settings = dict(in_channels=64, out_channels=19, deconv_out_channels=None, decoder=decoder)
    return new("model.head", type="HeatmapHead", **settings | more)


def vit_of_width(width):
    return {
        "model.backbone.vit.embed_dim": width,
        "model.neck.in_channels.vit": width,
        "model.head.contour_branch.in_channels": width,
    }


def together(*names):
    """Swaps of different parts share a run, as starting one takes longer than its step."""
    return {key: value for name in names for key, value in SWAPS[name].items()}


def configured(work_dir, step=None, targets=None, **options):
    small = {"train_dataloader.dataset.num_films": 2, "test_dataloader.dataset.num_films": 1}
    small["default_hooks.checkpoint.save_optimizer"] = False
    cfg = short_config(work_dir, **small | options)
    *views, generate, pack = cfg.train_dataloader.dataset.pipeline
    generate.encoder = targets or generate.encoder
    cfg.train_dataloader.dataset.pipeline = [*views, *([step] if step else []), generate, pack]
    return cfg


SWAPS = {
    "stock backbone, no neck": {
        **new("model.backbone", **RESNET | dict(out_indices=(2, 3))),
        "model.neck": None,
        "model.head.in_channels": 512,
        "model.head.contour_branch.in_channels": 256,
    },
    "stock backbone, our neck": new("model.backbone", **RESNET)
    | new("model.neck", **PYRAMID)
    | NO_CONTOURS,
    "stock CNN beside the ViT": new("model.backbone.cnn", **RESNET)
    | {"model.neck.in_channels.cnn": RESNET_WIDTHS},
    "a ViT of another width": vit_of_width(96),
    "ConcatNeck": new(
        "model.neck", type="ConcatNeck", in_channels=dict(vit=64, cnn=[24, 32, 64, 96])
    ),
    "our backbone, stock neck": {
        **new("model.backbone", **TINY_CNN),
        **new("model.neck", type="FeatureMapProcessor", concat=True),
        "model.head.in_channels": sum(RESNET_WIDTHS),
        **NO_CONTOURS,
    },
    "HeatmapHead": heatmap_head(GAUSSIAN) | codec(GAUSSIAN),
    "HeatmapHead with UDP": heatmap_head(UDP) | codec(UDP),
    "SimCCHead": codec(SIMCC)
    | new(
        "model.head",
        type="SimCCHead",
        in_channels=64,
        out_channels=19,
        input_size=SIZE,
        in_featuremap_size=(32, 40),
        deconv_out_channels=None,
        decoder=SIMCC,
    ),
    "RLEHead": {
        **new("model.backbone", **TINY_CNN | dict(out_indices=(4,))),
        **new("model.neck", type="GlobalAveragePooling"),
        **new("model.head", type="RLEHead", in_channels=512, num_joints=19, decoder=REGRESSION),
        **codec(REGRESSION),
    },
    "AdaptiveWingLoss": new(
        "model.head.loss_heatmap", type="AdaptiveWingLoss", use_target_weight=True
    ),
    "KeypointMSELoss": new("model.head.loss_heatmap", type="KeypointMSELoss"),
    "BCELoss": new("model.head.loss_heatmap", type="BCELoss"),
    "SmoothL1Loss": new("model.head.loss_offset", type="SmoothL1Loss", use_target_weight=True),
    "WingLoss": new("model.head.loss_offset", type="WingLoss"),
    "stock contour loss": new("model.head.contour_branch.loss", type="KeypointMSELoss"),
    "a subclass of DRMLoss": {"model.head.loss_offset.type": "SubclassOfDRM"},
    "PhotometricDistortion": step(type="PhotometricDistortion"),
    "YOLOXHSVRandomAug": step(type="YOLOXHSVRandomAug"),
    "three channels": {"train_pipeline.4.channels": 3},
}
RUNS = [
    ("stock backbone, no neck", "AdaptiveWingLoss", "SmoothL1Loss"),
    ("stock backbone, our neck", "KeypointMSELoss", "WingLoss"),
    ("stock CNN beside the ViT", "BCELoss", "a subclass of DRMLoss"),
    ("a ViT of another width", "stock contour loss", "PhotometricDistortion"),
    ("ConcatNeck", "YOLOXHSVRandomAug"),
    ("our backbone, stock neck",),
    ("HeatmapHead",),
    ("HeatmapHead with UDP", "three channels"),
    ("SimCCHead",),
    ("RLEHead",),
]
REFUSED = {
    "a ViT of another width alone": (
        {"model.backbone.vit.embed_dim": 96},
        "in_channels={'vit': 96",
    ),
    "and not the head": (
        vit_of_width(96) | {"model.head.contour_branch.in_channels": 64},
        "contour_branch.in_channels=96",
    ),
    "a stock ViT": (new("model.backbone.vit", **RESNET), "make that a TimmViT"),
    "a colour CNN": (
        new("model.backbone.cnn", **RESNET | dict(in_channels=3)),
        r"in model.backbone.cnn.conv1 .* `channels` of PackFilm",
    ),
    "JAM after one CNN": (new("model.backbone", **RESNET), "use PyramidNeck"),
    "two branches, no neck": ({"model.neck": None}, "needs a neck"),
    "two branches, PyramidNeck": (new("model.neck", **PYRAMID), "follows a single CNN"),
    "a neck of other widths": (
        new("model.backbone", **RESNET) | new("model.neck", type="PyramidNeck", in_channels=[64]),
        r"in_channels=\[64, 128, 256, 512\]",
    ),
    "a stock head of 17": (heatmap_head(GAUSSIAN, out_channels=17), "out_channels=19"),
    "a stock head on our targets": (heatmap_head(GAUSSIAN), "targets are of DiscOffset"),
    "two stock codecs": (heatmap_head(UDP) | codec(GAUSSIAN), "targets are of MSRAHeatmap"),
    "a stock codec in our head": (new("model.head.decoder", **GAUSSIAN), "keep DiscOffset"),
    "stock targets for our head": (codec(GAUSSIAN), "targets are of MSRAHeatmap"),
    "no contour targets": (
        codec(dict(type="DiscOffset", input_size=SIZE, radius=12, sigma=3.5)),
        "add ContourHeatmap",
    ),
    "two radii": ({"model.head.decoder.radius": 24}, "radius=24 but the targets have radius=12"),
    "two strides": ({"model.head.decoder.stride": 8}, "stride=8 but"),
    "an idle sigma": ({"model.head.decoder.sigma": 9}, "sigma=9 but"),
    "inherited keys": (
        {"model.head.loss_offset.type": "SmoothL1Loss"},
        "'weighting'.*_delete_=True",
    ),
    "an offset loss for heatmaps": (
        new("model.head.loss_heatmap", type="OffsetL1Loss"),
        "`probabilities`",
    ),
    "an unknown type": ({"model.neck.type": "JamNeck"}, "JamNeck is not in the.*custom_imports"),
    "DRM in a stock head": (
        heatmap_head(GAUSSIAN, loss=dict(type="DRMLoss")) | codec(GAUSSIAN),
        "loss_offset of a CJLHead",
    ),
    "flip_test": ({"model.test_cfg.flip_test": True}, "flip_test=False"),
    "flip_test, stock head": (
        heatmap_head(GAUSSIAN) | codec(GAUSSIAN) | {"model.test_cfg.flip_test": True},
        "flip_test=False",
    ),
    "RandomFlip": (step(type="RandomFlip"), "mirror the image but not its targets"),
    "a nested RandomFlip": (
        step(type="RandomApply", transforms=[dict(type="RandomFlip")]),
        "mirror the image but not its targets",
    ),
    "RandomBBoxTransform": (step(type="RandomBBoxTransform"), "RandomView's zoom"),
}


@MODELS.register_module(force=True)
class SubclassOfDRM(DRMLoss):
    def __init__(self, weighting, loss_weight):
        super().__init__(weighting, loss_weight=loss_weight)


def test_every_swap_is_run():
    assert sorted(name for run in RUNS for name in run) == sorted(SWAPS)


@pytest.mark.parametrize("swaps", RUNS, ids=" + ".join)
def test_a_swap_trains_and_tests(tmp_path, swaps):
    launch.train(configured(tmp_path, **together(*swaps)), validate=False)
    figures = launch.test(configured(tmp_path, **together(*swaps)), tmp_path / "epoch_1.pth")
    assert 0 < figures["MRE"] < 300


@pytest.mark.parametrize("swap", REFUSED)
def test_a_swap_is_refused_in_one_line_before_the_first_step(tmp_path, swap):
    options, remedy = REFUSED[swap]
    with pytest.raises(ConfigError, match=remedy) as refusal:
        launch.train(configured(tmp_path, **options), validate=False)
    assert "\n" not in str(refusal.value)
    assert not list(tmp_path.glob("*.pth"))


def test_stock_losses_learn_in_our_head(tmp_path):
    stock = {
        **new("model.head.loss_heatmap", type="AdaptiveWingLoss", loss_weight=100),
        **new("model.head.loss_offset", type="SmoothL1Loss", loss_weight=4),
    }
    cfg = short_config(
        tmp_path, **stock, **{"train_cfg.max_epochs": 50, "train_cfg.val_interval": 10}
    )
    cfg.default_hooks.checkpoint.update(interval=-1, save_last=False)
    figures = launch.train(cfg, progress=True, input_size=(96, 128)).message_hub
    first, *_, last = figures.get_scalar("val/MRE").data[0]
    assert last < first / 2
