"""Helpers for the tests that need MMPose."""

import ast
from uuid import uuid4

from mmengine.config import config as mmengine_config
from mmengine.dataset import pseudo_collate
from mmengine.registry import init_default_scope
from mmengine.runner import Runner

import cjl_mm.plugin  # noqa: F401  isort: skip
from mmpose.registry import DATASETS, MODELS

from cjl_mm.engine import load_config
from tests.helpers import DEMO, SHORT_RUN

init_default_scope("mmpose")
# MMEngine lays out a config's text with yapf, for seconds in every run. Here it only has to parse.
# The tests that start the tools as programs keep yapf.
mmengine_config.FormatCode = lambda text, **_: (ast.unparse(ast.parse(text)) + "\n", True)


def short_config(work_dir=None, path=DEMO, **options):
    return load_config(path, {**SHORT_RUN, **options}, work_dir)


def stock_runner(cfg):
    """The runner of MMPose's scripts, without the visualiser that an earlier test left behind."""
    cfg.visualizer.name = uuid4().hex
    return Runner.from_cfg(cfg)


def set_everywhere(config, key, value, where=lambda part: True):
    if isinstance(config, dict):
        if key in config and where(config):
            config[key] = value
        config = list(config.values())
    if isinstance(config, list):
        for part in config:
            set_everywhere(part, key, value, where)


def build_model(cfg):
    model = MODELS.build(cfg.model)
    model.init_weights()
    return model


def atlas_batch(dataloader, films=2):
    dataset = DATASETS.build(
        dict(
            type="AtlasDataset",
            num_films=films,
            schema=dataloader.dataset.schema,
            pipeline=dataloader.dataset.pipeline,
        )
    )
    return pseudo_collate([dataset[index] for index in range(films)])
