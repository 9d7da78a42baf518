"""Catch a config whose parts disagree before any work is done."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from torch import nn

from cjl_mm.anatomy import Schema
from cjl_mm.datasets import FilmDataset
from cjl_mm.engine._input_size import input_size_of
from cjl_mm.engine.weights import fit_position_embeddings, state_of, unmatched_parameters
from cjl_mm.exceptions import ConfigError, ModelError


@HOOKS.register_module()
class PreflightHook(Hook):
    """Check every part of the model against the schema, the view and the checkpoint."""

    priority = "HIGHEST"

    def __init__(self) -> None:
        self._not_loaded: list[str] = []

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        # EMAHook reads neither a bare state dict nor the names of a wrapped model.
        checkpoint["state_dict"] = {
            name.removeprefix("module."): tensor for name, tensor in state_of(checkpoint).items()
        }
        trained_size = checkpoint.get("meta", {}).get("input_size")
        if trained_size and tuple(trained_size) != (size := input_size_of(runner.cfg)):
            runner.logger.warning(f"The checkpoint learned at {trained_size} px, not at {size}.")
            fit_position_embeddings(runner.model, checkpoint)
        # MMEngine only warns, and goes on with random weights.
        self._not_loaded = unmatched_parameters(runner.model, checkpoint)
        if len(self._not_loaded) == len(list(runner.model.parameters())):
            raise ModelError("the checkpoint has none of this model's weights; use its own config")

    def before_train(self, runner: Runner) -> None:
        self._not_loaded = []  # fine-tuning may add layers, which training then fills
        self._check(runner.model, runner.train_dataloader.dataset)
        if runner.val_loop is not None:
            self._check(runner.model, runner.val_dataloader.dataset)

    def before_test(self, runner: Runner) -> None:
        self._check(runner.model, runner.test_dataloader.dataset)
        if self._not_loaded:
            raise ModelError(
                f"the checkpoint does not fit {self._not_loaded[0]}; use its own config"
            )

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
    outputs = (
        getattr(part, "out_channels", len(schema)) if hasattr(part, "decoder") else len(schema)
    )
    if outputs != len(schema):
        raise ConfigError(
            f"{name} predicts {outputs} landmarks but {schema.name} has {len(schema)}; "
            f"set its out_channels={len(schema)}"
        )
