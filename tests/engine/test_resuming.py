"""A run's folder through a refusal, a resume and a move."""

import shutil
from pathlib import Path

import pytest
from mmengine import Config

from cjl_mm.engine import launch
from cjl_mm.engine.data_paths import portable_text
from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.models.backbones import TimmBackbone
from tests.helpers import DEMO, cjl
from tests.training import short_config

pytestmark = pytest.mark.slow


@pytest.fixture
def run_folder(tmp_path, demo_checkpoint):
    return shutil.copytree(demo_checkpoint.parent, tmp_path / "run")


def content(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("[!.]*")}


@pytest.mark.parametrize("change", [{"model.head.channels": 32}, {"model.head.colour": 1}])
def test_a_refused_resume_leaves_the_folder_untouched(run_folder, change):
    before = content(run_folder)
    assert run_folder / DEMO.name in before
    with pytest.raises((ModelError, ConfigError)):
        launch.train(short_config(run_folder, **change), resume="auto", validate=False)
    assert content(run_folder) == before


def test_testing_leaves_the_runs_config_alone(run_folder):
    before = (run_folder / DEMO.name).read_bytes()
    launch.test(short_config(run_folder), run_folder / "epoch_1.pth")
    assert (run_folder / DEMO.name).read_bytes() == before


def test_a_resume_fetches_no_weights_and_needs_no_workers(run_folder, monkeypatch):
    monkeypatch.delattr(TimmBackbone, "_pretrained_copy")
    options = {
        "model.backbone.cnn.pretrained": True,
        "train_cfg.max_epochs": 2,
        "train_dataloader.persistent_workers": True,
        "train_dataloader.num_workers": 0,
    }
    assert launch.train(short_config(run_folder, **options), "auto", validate=False).epoch == 2


def test_a_checkpoint_without_resume_gets_both_commands(capsys):
    with pytest.raises(SystemExit, match="2"):
        cjl("train", "epoch_8.pth")
    assert "cjl train epoch_8.pth --resume; to start a new run" in capsys.readouterr().err


def test_a_runs_saved_config_moves_with_its_project(tmp_path):
    protocol = f"{tmp_path}/old/protocol.json:films=3"
    cfg = Config(dict(data=dict(protocol=protocol), work_dir=f"{tmp_path}/old/run"))
    (saved := tmp_path / "config.py").write_text(portable_text(cfg))
    moved = launch.load_config(saved)
    assert Path(moved.work_dir) == tmp_path
    assert moved.data.protocol == f"{tmp_path}/../protocol.json:films=3"
