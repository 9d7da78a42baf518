"""Refuse a config that would fail or give wrong results, before any work is done."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from mmpose.registry import DATASETS, HOOKS

from cjl_mm.datasets import TRAINED_SIZE
from cjl_mm.engine.checkpoints import (
    CONFIG,
    fit_position_embeddings,
    read_meta,
    record_of,
    state_of,
    unmatched_parameters,
    unmatched_tensors,
)
from cjl_mm.engine.configs import blaming_the_config, input_size_of, parts
from cjl_mm.engine.consistency import (
    DISC_RADIUS,
    disc_radius,
    require_mirroring_for_flip_test,
    require_one_codec,
    require_one_geometry,
    require_pairs_for_flips,
    require_schema,
    require_trained_radius,
    require_view_size,
    steps_of,
)
from cjl_mm.engine.leaks import (
    TRAINED_FILMS,
    film_datasets,
    identities,
    require_no_leak,
    require_other_patients,
    trained_films,
)
from cjl_mm.engine.schedule import continue_schedule, shorten_warm_up
from cjl_mm.engine.trained_model import require_trained_model, require_trained_schema
from cjl_mm.engine.variables import ineffective_override
from cjl_mm.exceptions import CJLError, ConfigError, ModelError
from cjl_mm.io.films.identity import FilmIdentity
from cjl_mm.io.labels.check import Severity, inspect


@HOOKS.register_module()
class PreflightHook(Hook):
    """Check the config's parts against each other and against the checkpoint, and try one film.

    Checkpoints record the training films as digests, so that testing on them is refused too.
    The config's ``allow_leaks=True`` permits metrics on training films, and ``trust_labels=True``
    skips the check of the labels.
    """

    priority = "HIGHEST"

    def __init__(self) -> None:
        self._unmatched: list[str] = []
        self._meta: dict[str, Any] = {}  # of the loaded checkpoint
        self._trained: set[FilmIdentity] = set()

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        # EMAHook reads neither a bare state dict nor the names of a wrapped model.
        checkpoint["state_dict"] = {
            name.removeprefix("module."): tensor for name, tensor in state_of(checkpoint).items()
        }
        self._meta = checkpoint.get("meta", {})
        self._meta.get("dataset_meta", {}).pop(TRAINED_SIZE, None)  # or resuming would warn of it
        self._trained = trained_films(self._meta)
        trained_size, size = self._meta.get("input_size"), input_size_of(runner.cfg)
        if trained_size and size and tuple(trained_size) != size:
            runner.logger.warning(f"The checkpoint learned at {trained_size} px, not at {size}.")
            fit_position_embeddings(runner.model, checkpoint)
        # MMEngine only warns, and goes on with random weights.
        self._unmatched = unmatched_tensors(runner.model, checkpoint)
        if len(unmatched_parameters(runner.model, checkpoint)) == len([*runner.model.parameters()]):
            raise ModelError("the checkpoint has none of this model's weights; use its own config")
        if runner._resume:
            self._require_all_tensors()
            continue_schedule(runner, checkpoint)

    def before_train(self, runner: Runner) -> None:
        if not runner._resume:
            self._meta = {}  # fine-tuning may change the model, which training then fits
            for checkpoint in _starting_checkpoints(runner.cfg.model):
                self._trained |= trained_films(read_meta(checkpoint))
        if problem := ineffective_override(runner.cfg):
            raise ConfigError(problem)
        training_films = runner.train_dataloader.dataset
        self._trained |= set(identities(training_films).values())
        self._check(runner, training_films, "train")
        held_out = dict(test=_test_films(runner))
        if runner.val_loop is not None:
            held_out["val"] = runner.val_dataloader.dataset
            self._check(runner, held_out["val"], "val")
        self._check_leak(runner, held_out["test"], "test")
        for split, films in () if runner.cfg.get("allow_leaks") else held_out.items():
            require_other_patients(training_films, films, split)
        if not (runner.cfg.get("trust_labels") or runner._resume):
            _check_labels(training_films, *held_out.values())
        for dataset in (training_films, *held_out.values()):
            for member in film_datasets(dataset):
                member.forget_summaries()
        shorten_warm_up(runner)

    def before_test(self, runner: Runner) -> None:
        if problem := ineffective_override(runner.cfg):
            runner.logger.warning(problem)  # the checkpoint may have been trained just so
        self._require_all_tensors()
        self._check(runner, runner.test_dataloader.dataset, "test")

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint["meta"].update(record_of(runner.cfg))
        checkpoint["meta"][TRAINED_FILMS] = sorted(map(tuple, self._trained))
        checkpoint["meta"][DISC_RADIUS] = disc_radius(runner.model)

    def _require_all_tensors(self) -> None:
        if self._unmatched:
            raise ModelError(
                f"the checkpoint does not fit {self._unmatched[0]}; use its own config"
            )

    def _check(self, runner: Runner, dataset: Any, split: str) -> None:
        if not (members := list(film_datasets(dataset))):
            return
        model = runner.model.module if is_model_wrapper(runner.model) else runner.model
        for member in members:
            require_schema(model, member.schema)
            require_trained_schema(member.schema, self._meta)
        require_one_geometry(steps := steps_of(dataset))
        require_pairs_for_flips(steps, schema := members[0].schema)
        trained_on = self._meta.get(CONFIG, {}).get("train_dataloader")
        require_mirroring_for_flip_test(
            model, schema, trained_on or runner.cfg.get("train_dataloader")
        )
        with blaming_the_config(f"the {split} pipeline fails"):
            sample = dataset[0]
            view_size = sample["data_samples"].input_size
        require_view_size(model, view_size)
        require_one_codec(model, steps)
        require_trained_radius(model, self._meta, view_size)
        if split != "train":
            self._check_leak(runner, dataset, split)
        _try_film(model, sample, "loss" if split == "train" else "predict")
        if split != "train" and self._meta:
            require_trained_model(model, runner.cfg.model, self._meta, dataset[0])

    def _check_leak(self, runner: Runner, dataset: Any, split: str) -> None:
        if not runner.cfg.get("allow_leaks"):
            require_no_leak(self._trained, dataset, split)


def _check_labels(*datasets: Any) -> None:
    """Refuse labels that are certainly wrong, and warn of films that are outliers."""
    members = [member for dataset in datasets for member in film_datasets(dataset)]
    # One dataset may serve twice, as for validation and for testing.
    films, owners = {}, {}
    for member in members:
        for film in member.own_films():
            films[film.path, film.origin], owners[film.path] = film, member
    if films:
        inspection = inspect(
            list(films.values()), members[0].schema, lambda film: owners[film.path].summary_of(film)
        )
        inspection.enforce(
            [Severity.CERTAIN], "if the labels are right, set trust_labels=True", is_main_process()
        )


def _starting_checkpoints(model: Any) -> list[str]:
    """Return the local checkpoints that parts of a model start from, such as a first stage."""
    named = (part.get("checkpoint") for part in parts(model) if part.get("type") == "Pretrained")
    return [it for it in map(str, named) if it.startswith("cjl://") or Path(it).exists()]


def _test_films(runner: Runner) -> Any:
    """Build the test dataset, unless it is the validation's or its films are not there yet."""
    loader = runner.cfg.get("test_dataloader")
    if loader and loader != runner.cfg.get("val_dataloader"):
        with suppress(CJLError, OSError):
            return DATASETS.build(loader["dataset"])
    return None


@torch.no_grad()
def _try_film(model: Any, sample: dict[str, Any], mode: str) -> None:
    modes = {part: part.training for part in model.modules()}
    model.eval()  # so that the trial changes no running statistics
    with blaming_the_config("the model fails on its first film", model):
        model(**model.data_preprocessor(pseudo_collate([sample]), False), mode=mode)
    for part, training in modes.items():
        part.training = training
