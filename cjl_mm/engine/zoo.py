"""Train a top-down model of MMPose's own zoo on films."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from mmengine import Config, ConfigDict

from cjl_mm.anatomy import load_schema
from cjl_mm.engine.config_files import ConfigFile, Origin, Overrides, overridden, plain_copy
from cjl_mm.engine.configs import input_size_of, parts
from cjl_mm.engine.consistency import COMBINED_MAPS
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Size
from cjl_mm.resources import CONFIGS_DIR

_RECIPE = ("model", "codec", "train_cfg", "optim_wrapper", "param_scheduler", "auto_scale_lr")
_BASELINE_ONLY = ("dark_codec", "param_scheduler", "auto_scale_lr")


def train_on_films(
    cfg: Config,
    protocol: str = "cross-device",
    schema: str = "isbi19",
    batch_size: int = 8,
    pretrained: bool = True,
    lr: float | None = None,
) -> None:
    """Adapt a top-down config of MMPose's model zoo to the public cephalograms.

    It keeps its networks, codec, input size, losses, optimiser and schedule. It gets our films,
    augmentation, metric and hooks, and as many outputs as the schema has landmarks.

    Example::

        _base_ = ["mmpose::body_2d_keypoint/simcc/coco/simcc_res50_8xb64-210e_coco-256x192.py"]
        from cjl_mm.engine import train_on_films
        train_on_films(_base_, protocol="all-devices")

    Args:
        cfg: A config file's ``_base_``, or a loaded config. It is changed in place.
        batch_size: Films for each process. The zoo's batches would give only a few steps an epoch.
        pretrained: False starts from random weights, and so needs no download.
        lr: Replaces the learning rate, which the zoo has set for batches of hundreds.
    """
    film_settings = ConfigFile(CONFIGS_DIR / "_base_/baseline_compact.py")

    def convert(zoo: Config, overrides: Overrides) -> Config:
        size = _supported_input_size(zoo)
        variables = dict(input_size=size, protocol=protocol, schema=schema)
        films = ConfigDict(film_settings.evaluate((variables, *overrides)))
        for part in parts([zoo[key] for key in zoo]):
            _resize(part, size, films.input_size)
        targets = [it for it in parts(zoo.train_dataloader) if it.get("type") == "GenerateTarget"]
        pipeline = [*films.random_view, *targets, films.pack]
        films.train_pipeline = overridden("train_pipeline", pipeline, overrides)
        films.train_dataloader.dataset.pipeline = films.train_pipeline
        films.train_dataloader.batch_size = batch_size
        _fit_model(zoo.model, len(load_schema(films.schema)), pretrained)
        _fit_optimiser(zoo.optim_wrapper, lr)
        _replace_all_but_the_recipe(zoo, films)
        return zoo

    if isinstance(cfg, Config):
        convert(cfg, ())
        return
    origin = Origin.of(cfg)
    convert(cfg, origin.overrides)

    def evaluate(overrides: Overrides) -> dict[str, Any]:
        return plain_copy(convert(ConfigDict(origin.evaluate(overrides)), overrides))

    replace(origin, evaluate=evaluate).attach_to(cfg)  # for a later call of set_variables


def _supported_input_size(cfg: Config) -> Size:
    size = input_size_of(cfg)
    if size is None or cfg.get("model", {}).get("type") != "TopdownPoseEstimator":
        raise ConfigError("the base is not a top-down model; choose one with TopdownPoseEstimator")
    if cfg.model.head.type == "InternetHead":
        raise ConfigError("the base predicts hands in 3D; choose a model of 2D keypoints")
    return size


def _replace_all_but_the_recipe(cfg: Config, films: ConfigDict) -> None:
    films.custom_imports.imports += cfg.get("custom_imports", {}).get("imports", [])
    films.custom_hooks += [hook for hook in cfg.get("custom_hooks", ()) if hook.type == "EMAHook"]
    settings = {key: films[key] for key in films if key not in _BASELINE_ONLY}
    settings |= {key: cfg[key] for key in _RECIPE if key in cfg}
    for part in parts(settings):
        if part.get("_scope_") in ("mmpose", "mmdet"):  # MMPose has its own CSPNeXt
            del part["_scope_"]
    for key in list(cfg):
        del cfg[key]
    for key, value in settings.items():
        cfg[key] = value


def _fit_optimiser(wrapper: Any, lr: float | None) -> None:
    wrapper.type = "OptimWrapper"  # mixed precision is left to --amp, which knows the processor
    wrapper.pop("loss_scale", None)
    if lr is not None:
        wrapper.optimizer.lr = lr


def _fit_model(model: Any, landmarks: int, pretrained: bool) -> None:
    backbone = model.backbone
    if backbone.type == "mmcls.VisionTransformer":  # two configs predate the package's new name
        backbone.update(type="mmpretrain.VisionTransformer", out_type="featmap")
        del backbone["output_cls_token"]
    if backbone.type.startswith("mmpretrain.") and not find_spec("mmpretrain"):
        raise ConfigError("the base's backbone is in another package; run: pip install mmpretrain")
    _set_landmark_count(model, landmarks)
    for key in ("data_preprocessor", "metainfo"):  # ImageNet's statistics, and a body's keypoints
        model.pop(key, None)
    model.test_cfg = dict(flip_test=False)
    for part in parts(model):
        if part.get("type") == "SyncBN":  # it fails without GPUs
            part["type"] = "BN"
        if part.get("type") == "KLDiscretLoss":  # its mask lists a face's keypoints
            part.pop("mask", None)
        if not pretrained:
            part.pop("init_cfg", None)


def _set_landmark_count(model: Any, count: int) -> None:
    for head in (part for part in parts(model) if "decoder" in part):
        is_combined = (head["decoder"] or {}).get("heatmap_type") == "combined"
        for key in {"out_channels", "num_joints"} & head.keys():
            head[key] = count * (COMBINED_MAPS if is_combined else 1)
    # A convolutional pose machine already predicts the heatmaps in its backbone.
    if model.backbone.type == "CPM":
        model.backbone.out_channels = model.head.in_channels = count


def _resize(part: Any, before: Size, size: Size) -> None:
    """Rescale the settings of a part that depend on the input size, which the zoo hard-codes."""
    stated = part.get("input_size") or (part.get("decoder") or {}).get("input_size", ())
    if tuple(stated) != before or size == before:
        return
    zooms = [new / old for old, new in zip(before, size, strict=True)]
    if "input_size" in part:
        part["input_size"] = size
    for key in {"heatmap_size", "in_featuremap_size"} & part.keys():
        part[key] = tuple(round(side * zoom) for side, zoom in zip(part[key], zooms, strict=True))
    if "out_shape" in part:  # MSPNHead's, in rows and columns
        rows, columns = part["out_shape"]
        part["out_shape"] = round(rows * zooms[1]), round(columns * zooms[0])
    if part.get("type") == "SimCCLabel" and isinstance(part.get("sigma"), list | tuple):
        # RTMPose's σ grows with the root of each side.
        part["sigma"] = tuple(
            sigma * zoom**0.5 for sigma, zoom in zip(part["sigma"], zooms, strict=True)
        )
