import runpy
import sys

import pytest
import torch
from mmengine.device import utils as mmengine_devices

from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.engine import launch
from cjl_mm.engine.gpu_check import time_training
from cjl_mm.exceptions import DeviceError
from tests.helpers import DEMO, ROOT, free_port, run
from tests.training import short_config


@pytest.fixture
def old_driver(monkeypatch):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 11040). Go")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "init", init)


@pytest.fixture
def launcher_error(monkeypatch, capsys):
    """What the launcher prints when it refuses to start three processes."""

    def start():
        monkeypatch.setattr(sys, "argv", ["_torchrun.py", "--nproc-per-node=3", "train.py"])
        assert run_reporting_errors(runpy.run_path(ROOT / "tools/_torchrun.py")["run"], False) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return start


def test_an_old_driver_is_named_once_before_any_process_starts(old_driver, launcher_error):
    assert "driver on your system is too old (found version 11040)); update" in launcher_error()


def test_an_old_driver_stops_a_single_process_too(old_driver, tmp_path):
    with pytest.raises(DeviceError, match="CUDA_VISIBLE_DEVICES="):
        launch.train(short_config(tmp_path))


def test_more_processes_than_gpus_are_refused(monkeypatch, launcher_error):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert launcher_error().endswith("start at most 2")


def test_a_failed_process_leaves_its_own_error_and_no_traceback():
    env = {"PYTHON": sys.executable, "PORT": str(free_port())}
    errors = run("tools/dist_train.sh", "absent.py", 1, env=env, status=1).stderr
    assert "runs on the CPU" in errors
    assert "error: absent.py: no such config" in errors
    assert "Traceback" not in errors


def test_a_mac_trains_on_its_cpu(monkeypatch, tmp_path):
    monkeypatch.setattr(mmengine_devices, "DEVICE", "mps")
    model = launch.train(short_config(tmp_path), validate=False).model
    assert {parameter.device.type for parameter in model.parameters()} == {"cpu"}


def test_the_gpu_check_says_that_there_is_no_gpu():
    assert "no GPU" in run(sys.executable, "tools/gpu_check.py", status=1).stderr


def test_the_gpu_checks_short_run_learns_and_projects_its_time():
    cfg = launch.load_config(DEMO, {"train_dataloader.dataset.num_films": 6})
    cfg.param_scheduler = None
    timing = time_training(cfg, steps=10, amp=False)
    assert timing.last_heatmap_loss < timing.first_heatmap_loss
    assert 0 < timing.waiting_share < 1
    assert timing.hours(600) == pytest.approx(1 / timing.films_per_second)
