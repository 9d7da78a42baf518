"""Catch a config whose parts disagree before any work is done."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from torch import nn

from cjl_mm.anatomy.schema import Schema
from cjl_mm.datasets.base import FilmDataset
from cjl_mm.exceptions import ConfigError


@HOOKS.register_module()
class PreflightHook(Hook):
    """Check every part of the model against the dataset's schema and the pipeline's view."""

    priority = "HIGHEST"

    def before_train(self, runner: Runner) -> None:
        self._check(runner.model, runner.train_dataloader.dataset)
        if runner.val_loop is not None:
            self._check(runner.model, runner.val_dataloader.dataset)

    def before_test(self, runner: Runner) -> None:
        self._check(runner.model, runner.test_dataloader.dataset)

    def _check(self, model: nn.Module, dataset: object) -> None:
        if not isinstance(dataset, FilmDataset):
            return
        view_size = dataset[0]["data_samples"].input_size
        for part in model.modules():
            _require_schema(part, dataset.schema)
            size = getattr(getattr(part, "decoder", part), "input_size", view_size)
            if tuple(size) != tuple(view_size):
                raise ConfigError(
                    f"{type(part).__name__} expects {tuple(size)} px but the pipeline makes "
                    f"{tuple(view_size)}; give the ViT, the codecs and the views one input_size"
                )


def _require_schema(part: nn.Module, schema: Schema) -> None:
    name = type(part).__name__
    own = getattr(part, "schema", schema)
    if (own.names, own.contours) != (schema.names, schema.contours):
        raise ConfigError(
            f"{name} has the schema {own.name} but the dataset has {schema.name}; "
            "give both the same `schema`"
        )
    # Stock heads have no schema, only a number of outputs.
    outputs = getattr(part, "out_channels", len(schema)) if hasattr(part, "decoder") else len(schema)
    if outputs != len(schema):
        raise ConfigError(
            f"{name} predicts {outputs} landmarks but {schema.name} has {len(schema)}; "
            f"set its out_channels={len(schema)}"
        )
