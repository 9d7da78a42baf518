"""The stages, the sizes, the time and the suite that a plan chooses."""

from dataclasses import replace

import numpy as np
import pytest

import tests.training  # noqa: F401
from cjl_mm.anatomy import Landmark, Schema
from cjl_mm.benchmark import load_suite
from cjl_mm.benchmark.recipes import Recipe
from cjl_mm.engine import budget, load_config
from cjl_mm.engine.configs import input_size_of, parts
from cjl_mm.exceptions import ConfigError
from cjl_mm.imaging import Refinement, size_of, transform_points
from cjl_mm.planning import plan_training, sizes, write_project
from cjl_mm.planning.plan import choose_model
from cjl_mm.planning.shape import find_contours
from tests.helpers import MODEL_CONFIGS, cjl
from tests.made_up_sets import write_set
from tests.planning.options import quickly
from tests.training import DATASETS

TIMINGS = budget.Timings(start=30, step=2, steps_per_epoch=10, checkpoint=1, validation=15)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planned(folder, gpu=False, **choices):
    usual = dict(landmarks=7, films=5, size=(600, 450), gaps=False, named=True, pairs=True)
    write_set(folder / "films", 0, **usual | choices)
    return plan_training(folder / "films", gpu=gpu)


@pytest.mark.parametrize(
    ("size", "gpu", "model", "input_size"),
    [
        ((300, 300), False, "cjl_compact", (256, 256)),
        ((600, 450), False, "cjl_coarse_to_fine", (224, 192)),
        ((300, 300), True, "cjl_compact", (288, 288)),
        ((600, 450), True, "cjl_compact", (576, 448)),
        ((1200, 900), True, "cjl_coarse_to_fine", (480, 352)),
    ],
)
def test_two_stages_are_planned_where_one_would_lose_detail(tmp_path, size, gpu, model, input_size):
    plan = planned(tmp_path, gpu, size=size)
    assert (plan.model, plan.input_size, plan.epochs) == (model, input_size, 1000 if gpu else 200)


@pytest.mark.parametrize(("points", "model"), [(8, "cjl_coarse_to_fine"), (40, "cjl_compact")])
def test_points_that_are_crowded_along_an_outline_get_no_second_stage(points, model):
    names, angles = [f"rim_{it}" for it in range(points)], np.linspace(0, 6, points)
    shape = 300 + 150 * np.column_stack([np.cos(angles), np.sin(angles)])
    schema = Schema("ring", tuple(map(Landmark, names)), tuple(find_contours(names, shape)))
    assert choose_model(schema, shape, (600, 600), gpu=False) == model


@pytest.mark.parametrize(("film_side", "patch_side"), [(384, 64), (1920, 213)])
def test_a_patch_magnifies_the_input_threefold_but_never_the_film(film_side, patch_side):
    shape = np.random.default_rng(0).uniform(0, film_side, (30, 2))
    patches = sizes.choose_patches(shape, (film_side, film_side), (192, 192))
    assert (patches.film_pixels, patches.unit, patches.count) == (patch_side, "landmarks", 19)


def test_landmarks_that_lie_close_together_do_not_size_their_patches():
    shape = np.random.default_rng(0).uniform(990, 1010, (30, 2))
    assert sizes.choose_patches(shape, (1920, 1920), (192, 192)).unit == "film"


@pytest.mark.parametrize("landmarks", [1, 2, 4, 7])
def test_training_cuts_patches_of_the_planned_size_around_any_number_of_points(tmp_path, landmarks):
    write_project(plan := planned(tmp_path, landmarks=landmarks), tmp_path / "plan")
    steady = {"patch_geometry.jitter": 0, "patch_appearance.strength": 0}
    cfg = load_config("plan/config.py", steady)
    refinement = Refinement(**cfg.model.refinement)
    assert refinement.unit == ("landmarks" if landmarks == 7 else "film")
    side = refinement.patch_side * refinement.unit_length(plan.shape, plan.film_size)
    assert side == pytest.approx(64, rel=0.05)

    dataset = cfg.train_dataloader.dataset
    steps = [step for step in dataset.pipeline if step.type in ("LoadFilm", "RandomPatches")]
    sample = DATASETS.build(dict(dataset, pipeline=steps))[0]
    points = transform_points(sample["film_matrix"], sample["keypoints"][0]).round().astype(int)
    assert size_of(sample["film"]) == plan.film_size
    on_film = sample["film"][points[:, 1], points[:, 0]][sample["patch_landmarks"]]
    assert sample["patches"][:, 32, 32] == pytest.approx(on_film, abs=25)
    assert len(on_film) == landmarks


def test_every_row_of_the_suite_follows_the_projects_config(tmp_path):
    write_project(plan := planned(tmp_path), tmp_path / "plan")
    suite = load_suite("plan/suite.py")
    configs = {row.name: Recipe.of(row).load() for row in suite.rows}
    assert configs["CJL + second stage"].model == load_config("plan/config.py").model
    assert configs["CJL"].model.backbone.cnn == configs["CNN alone"].model.backbone
    assert configs["SimpleBaseline"].model.head.out_channels == 7
    for cfg in configs.values():
        (view,) = (it for it in parts(cfg.train_dataloader) if it.get("type") == "RandomView")
        assert (input_size_of(cfg), view.flip_prob) == (plan.input_size, 0.5)
        assert cfg.train_dataloader.dataset.protocol == suite.protocol


@pytest.mark.slow
def test_export_is_suggested_for_just_the_models_that_have_our_heads(tmp_path):
    plan = planned(tmp_path)
    for name in MODEL_CONFIGS:
        kinds = {part.get("type") for part in parts(load_config(name).model)}
        is_ours = bool(kinds & {"CJLHead", "VisibilityHead", "AFPFHead"})
        assert replace(plan, model=name.removesuffix(".py")).has_our_head == is_ours, name


def test_the_epochs_fill_the_minutes(tmp_path):
    plan = planned(tmp_path)
    assert budget.longest_within(plan, TIMINGS, 10).epochs == 24  # 30 + 24 × 21 + 4 × 15 seconds
    with pytest.raises(ConfigError, match=r"one epoch takes about 1\.1 minutes"):
        budget.longest_within(plan, TIMINGS, 1)


def test_a_second_call_keeps_the_epochs_though_the_machine_is_busier(tmp_path, monkeypatch, capsys):
    planned(tmp_path)
    for step in (2, 3):
        monkeypatch.setattr(budget, "time_training", lambda _, it=step: replace(TIMINGS, step=it))
        assert cjl("init", "films", "--out", "plan", "--minutes", 10) == 0
        assert (
            "24 epochs, or 72 films counting repeats, in about 10 min " in capsys.readouterr().out
        )
    assert cjl("init", "films", "--out", "plan", "--minutes", 20) == 1
    assert load_config("plan/config.py").train_cfg.max_epochs == 24


@pytest.mark.slow
def test_timing_prints_nothing_and_counts_an_epochs_steps(tmp_path, capfd):
    write_project(planned(tmp_path, landmarks=2, films=9), tmp_path / "plan")
    timings = budget.time_training(load_config("plan/config.py", quickly("plan/config.py")))
    assert timings.steps_per_epoch == 2
    assert min(timings.step, timings.checkpoint, timings.validation) > 0
    assert capfd.readouterr() == ("", "")
