import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from mmengine.hooks import Hook
from mmpose.registry import DATASETS, HOOKS
from PIL import Image

from cjl_mm.datasets import label_dataset
from cjl_mm.engine import launch, leaks, merge_checkpoints
from cjl_mm.engine.checkpoints import read_meta
from cjl_mm.engine.leaks import identities, require_no_leak, trained_films
from cjl_mm.exceptions import ConfigError, DataError
from cjl_mm.imaging import UPRIGHT
from cjl_mm.io import read_film
from cjl_mm.io.films.identity import KnownFilms
from cjl_mm.io.labels import check
from tests.helpers import write_labelled_warps
from tests.training import short_config


def on_protocols(work_dir, data_root, train, reported):
    cfg = short_config(work_dir)
    for split, protocol in dict(train=train, val=reported, test=reported).items():
        cfg[f"{split}_dataloader"].dataset = dict(
            type="ProtocolDataset",
            schema="isbi19",
            data_root=str(data_root),
            protocol=protocol,
            split=split,
            pipeline=cfg.train_pipeline if split == "train" else cfg.test_pipeline,
        )
    return cfg


def test_training_on_the_target_devices_is_refused(tmp_path, data_root):
    with pytest.raises(ConfigError, match=r"target-train\.png: .* trains on 1 of the 6 test films"):
        launch.train(on_protocols(tmp_path, data_root, "all-devices", "cross-device"))


def test_a_checkpoint_is_not_scored_on_its_training_films_even_once_merged(tmp_path, data_root):
    # The fixture's films all have the same pixels, as a few official ones do.
    launch.train(on_protocols(tmp_path, data_root, "all-devices", "all-devices"))
    merge_checkpoints([str(tmp_path / "epoch_1.pth")], merged := tmp_path / "merged.pth")
    cfg = on_protocols(tmp_path, data_root, "cross-device", "cross-device")
    for checkpoint in (tmp_path / "epoch_1.pth", merged):
        assert b"target-train" not in checkpoint.read_bytes()
        with pytest.raises(ConfigError, match="trains on 1 of the 6 test films"):
            launch.test(cfg.copy(), checkpoint)
    cfg.allow_leaks = True
    assert launch.test(cfg, merged)["films"] == 6


def test_a_renamed_copy_within_a_wrapper_is_a_leak(tmp_path):
    cfg = short_config(tmp_path)
    labels = write_labelled_warps(tmp_path / "own", [1, cfg.val_dataloader.dataset.first_seed])
    own = dict(type="LabelDataset", schema="isbi19", labels=labels, pipeline=cfg.train_pipeline)
    cfg.train_dataloader.dataset = dict(type="RepeatDataset", times=2, dataset=own)
    with pytest.raises(ConfigError, match="trains on 1 of the 5 val films"):
        launch.train(cfg)


def test_missing_test_films_do_not_hinder_training(tmp_path):
    cfg = short_config(tmp_path)
    cfg.test_dataloader.dataset = dict(type="LabelDataset", schema="isbi19", labels="not yet")
    assert launch.train(cfg, validate=False).iter == 2


def test_offsets_are_not_read_with_another_radius_than_they_were_learned(tmp_path, demo_checkpoint):
    with pytest.raises(ConfigError, match="radius=12, but the config has 24"):
        launch.test(short_config(tmp_path, **{"codec.radius": 24}), demo_checkpoint)


@HOOKS.register_module(force=True)
class WatchFirstSteps(Hook):
    def before_train(self, runner):
        self.rates, self.counts = [], []

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        self.rates.append(runner.optim_wrapper.get_lr()["lr"][0])
        batch_norm = runner.model.backbone.cnn.model.bn1
        self.counts.append((int(batch_norm.num_batches_tracked), batch_norm.training))


@pytest.mark.slow
def test_a_short_run_leaves_its_warm_up_and_the_trial_film_leaves_no_trace(tmp_path):
    options = {"train_cfg.max_epochs": 15, "train_dataloader.batch_size": 1}
    cfg = short_config(tmp_path, **options, **{"train_dataloader.dataset.num_films": 4})
    cfg.custom_hooks.append(dict(type="WatchFirstSteps"))
    cfg.default_hooks.checkpoint.update(interval=-1, save_last=False)
    hooks = launch.train(cfg, validate=False, input_size=(64, 64)).hooks
    (watch,) = (hook for hook in hooks if isinstance(hook, WatchFirstSteps))
    assert torch.tensor(watch.rates).argmax() == 5
    assert 0.9 < max(watch.rates) / cfg.optim_wrapper.optimizer.lr < 1
    assert watch.counts[:2] == [(0, True), (1, True)]


@pytest.mark.slow
def test_a_model_folder_is_not_scored_on_its_training_films_in_any_encoding(tmp_path, data_root):
    cfg = on_protocols(tmp_path, data_root, "isbi2015", "cross-device")
    cfg.test_dataloader.dataset.split = "train"
    with pytest.raises(ConfigError, match=r"001\.bmp: the model trains on 1 of the 2"):
        require_no_leak(
            trained_films(read_meta("cjl://fast")),
            DATASETS.build(cfg.test_dataloader.dataset),
            "test",
        )

    own = dict(
        type="LabelDataset", schema="isbi19", labels=write_labelled_warps(tmp_path / "own", [1])
    )
    trained = identities(DATASETS.build(own)).values()
    assert [film.name for film in trained] == [""]
    Image.open(film := tmp_path / "own/own1.png").reduce(2).save(tmp_path / "copy.jpg")
    assert KnownFilms(trained).shows(read_film(tmp_path / "copy.jpg").pixels)
    Image.open(film).save(film, "JPEG")
    with pytest.raises(ConfigError, match="trains on 1 of the 1 test films"):
        require_no_leak(trained, DATASETS.build(own), "test")


def on_own_films(tmp_path, **columns):
    """A config for two training films and one validation film, with further columns of labels."""
    cfg = short_config(tmp_path)
    for split, seeds in dict(train=[1, 2], val=[3]).items():
        table = Path(write_labelled_warps(tmp_path / split, seeds), "labels.csv")
        header, *lines = table.read_text().splitlines()
        lines = [",".join([line, *columns.values()]) for line in lines]
        table.write_text("\n".join([",".join([header, *columns]), *lines]))
        loader = cfg[f"{split}_dataloader"]
        own = dict(type="LabelDataset", schema="isbi19", labels=str(table))
        loader.dataset = dict(own, pipeline=loader.dataset.pipeline)
    return cfg


def test_training_refuses_a_patient_in_two_splits(tmp_path):
    with pytest.raises(ConfigError, match="1 of the 1 val patients also have training films"):
        launch.train(on_own_films(tmp_path, patient="Ann"))


@pytest.mark.parametrize("is_a_skull", [True, False])
def test_the_checks_before_training_decode_each_film_once(tmp_path, monkeypatch, is_a_skull):
    readers = {module: Mock(wraps=read_film) for module in (label_dataset, check, leaks)}
    for module, reader in readers.items():
        monkeypatch.setattr(module, "read_film", reader)
    if not is_a_skull:
        monkeypatch.setattr(label_dataset, "find_orientation", lambda *_: UPRIGHT)
    cfg = on_own_films(tmp_path)
    cfg.test_dataloader = cfg.val_dataloader
    runner = launch.train(cfg)
    read = [call.args[0].name for reader in readers.values() for call in reader.call_args_list]
    assert sorted(read) == ["own1.png", "own2.png", "own3.png"]
    trained = trained_films(read_meta(Path(runner.work_dir, "epoch_1.pth")))
    assert KnownFilms(trained).shows(read_film(tmp_path / "train/own1.png").pixels)


def test_training_checks_the_labels_unless_they_are_trusted(tmp_path):
    cfg = on_own_films(tmp_path)
    shutil.copy(tmp_path / "train/labels.csv", tmp_path / "train/again.csv")
    cfg.train_dataloader.dataset.labels = str(tmp_path / "train")
    with pytest.raises(DataError, match=r"is labelled twice.*set trust_labels=True"):
        launch.train(cfg.copy())
    cfg.trust_labels = True
    assert launch.train(cfg).epoch == 1
