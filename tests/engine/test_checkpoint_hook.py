"""A run's checkpoints outlast its divergence, and belong to the folder that holds them."""

import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from mmengine.optim import AmpOptimWrapper

from cjl_mm.engine import launch, read_curve
from cjl_mm.engine.checkpoint_hook import DivergenceGuard
from cjl_mm.exceptions import ModelError, TrainingError
from tests.training import short_config, stock_runner

TWO_EPOCHS = {"train_cfg.max_epochs": 2}


@pytest.fixture
def copy(tmp_path, demo_checkpoint):
    """A copy of a work folder, under a name that is not ASCII."""
    return shutil.copytree(demo_checkpoint.parent, tmp_path / "Schädel")


def test_a_diverging_run_stops_and_keeps_its_checkpoint(tmp_path):
    blow_up = dict(type="MultiStepLR", milestones=[1], gamma=1e12)
    options = {"train_cfg.max_epochs": 9, "default_hooks.checkpoint.max_keep_ckpts": 1}
    cfg = short_config(tmp_path, **options)
    cfg.param_scheduler = [blow_up]
    with pytest.raises(TrainingError, match=r"diverged in epoch 2.*lower the learning rate"):
        launch.train(cfg, validate=False)
    (kept,) = tmp_path.glob("*.pth")
    assert (tmp_path / "last_checkpoint").read_text() == str(kept)
    assert all(tensor.abs().max() < 1e3 for tensor in torch.load(kept)["state_dict"].values())


def test_weights_that_the_last_step_spoils_are_not_saved(tmp_path):
    options = {"train_dataloader.dataset.num_films": 4, "optim_wrapper.optimizer.lr": float("inf")}
    with pytest.raises(TrainingError, match=r"where backbone\."):
        launch.train(short_config(tmp_path, **options), validate=False)
    assert not list(tmp_path.glob("*.pth"))


def test_fp16_may_overflow_now_and_then_but_not_for_good():
    runner = SimpleNamespace(optim_wrapper=Mock(AmpOptimWrapper), work_dir="run", epoch=0)
    guard, overflow = DivergenceGuard(), torch.tensor(torch.inf)
    for loss in [overflow] * 20 + [torch.tensor(1.0)] + [overflow] * 20:
        guard.check_loss(runner, loss)
    with pytest.raises(TrainingError):
        guard.check_loss(runner, overflow)


@pytest.mark.slow
@pytest.mark.parametrize("start", ["our train.py", "MMPose's train.py"])
def test_a_copied_folder_resumes_from_its_own_checkpoint(copy, start):
    stored = torch.load(copy / "epoch_1.pth")
    stored["state_dict"]["head.to_logits.bias"].fill_(7)
    torch.save(stored, copy / "epoch_1.pth")
    cfg = short_config(copy, **TWO_EPOCHS)
    if start == "our train.py":
        model = launch.train(cfg, resume="auto").model
    else:
        cfg.resume = True
        model = stock_runner(cfg).train()
    assert model.head.to_logits.bias.min() > 6


def test_a_copy_that_lacks_its_checkpoint_does_not_take_the_originals(copy):
    (copy / "epoch_1.pth").unlink()
    with pytest.raises(ModelError, match=r"Schädel.epoch_1\.pth: no such checkpoint"):
        launch.train(short_config(copy, **TWO_EPOCHS), resume="auto")


@pytest.mark.slow
def test_checkpoints_outside_the_work_folder_are_resumed(tmp_path):
    options = {"default_hooks.checkpoint.out_dir": str(tmp_path / "store")}
    launch.train(short_config(tmp_path / "run", **options), validate=False)
    cfg = short_config(tmp_path / "run", **options, **TWO_EPOCHS)
    launch.train(cfg, resume="auto", validate=False)
    assert cfg.load_from == str(tmp_path / "store/run/epoch_1.pth")


@pytest.mark.slow
def test_a_copy_does_not_delete_the_originals_best_checkpoint(tmp_path):
    options = {
        "default_hooks.checkpoint": dict(save_best="films", rule="greater"),
        "train_cfg.val_interval": 1,
    }
    launch.train(short_config(tmp_path / "first", **options))
    copy = shutil.copytree(tmp_path / "first", tmp_path / "second")
    better = {**options, **TWO_EPOCHS, "val_dataloader.dataset.num_films": 6}
    launch.train(short_config(copy, **better), resume="auto")
    best = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/best*"))
    assert best == ["first/best_films_epoch_1.pth", "second/best_films_epoch_2.pth"]


def test_a_resumed_run_goes_on_with_its_curve(copy):
    (first,) = read_curve(copy / "curve.csv")
    launch.train(short_config(copy, **TWO_EPOCHS), resume="auto")
    kept, second = read_curve(copy / "curve.csv")
    assert kept == first
    assert second["epoch"] == 2
    assert second.keys() - first.keys() == {"MRE", "normalised/MRE", "normalised/SDR@2"}


@pytest.mark.slow
@pytest.mark.parametrize(("minutes", "kept"), [(10, [1, 3]), (0, [1, 2, 3])])
def test_checkpoints_by_time_come_after_the_first_epoch_and_at_the_end(tmp_path, minutes, kept):
    hook = dict(interval=-1, minutes=minutes, max_keep_ckpts=9)
    options = {"default_hooks.checkpoint": hook, "train_cfg.max_epochs": 3, "input_size": (64, 64)}
    launch.train(short_config(tmp_path, **options), validate=False)
    assert sorted(int(path.stem[-1]) for path in tmp_path.glob("*.pth")) == kept
