import json
import time
from unittest.mock import Mock

import pytest
import torch

from cjl_mm.engine import checkpoint_hook, launch
from cjl_mm.engine.devices import cpu_has_bf16
from cjl_mm.exceptions import ConfigError, ModelError, TrainingError
from tests.helpers import DEMO, script
from tests.training import MODELS, short_config

pytestmark = pytest.mark.slow


class KilledError(Exception):
    pass


@pytest.mark.parametrize("victim", ["epoch_2.pth", "last_checkpoint"])
def test_a_death_while_saving_loses_one_interval(tmp_path, monkeypatch, victim):
    options = {"train_cfg.max_epochs": 3, "default_hooks.checkpoint.max_keep_ckpts": 1}
    write = checkpoint_hook.write_atomically

    def die_in_epoch_2(path, content):
        if str(path).endswith(victim) and (tmp_path / "last_checkpoint").exists():
            (tmp_path / ".partial-1.pth").write_bytes(b"half")
            raise KilledError
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint_hook, "write_atomically", die_in_epoch_2)
        with pytest.raises(KilledError):
            launch.train(short_config(tmp_path, **options), validate=False)
    assert torch.load((tmp_path / "last_checkpoint").read_text())["meta"]["epoch"] == 1

    launch.train(short_config(tmp_path, **options), resume="auto", validate=False)
    assert [path.name for path in tmp_path.glob("*.pth")] == ["epoch_3.pth"]
    assert torch.load(tmp_path / "epoch_3.pth")["optimizer"]["state"][0]["step"] == 6


def test_the_long_listings_are_in_the_log_file_and_not_on_the_terminal(tmp_path, capsys):
    cfg = short_config(tmp_path, log_level="INFO")
    cfg.optim_wrapper.paramwise_cfg = dict(bias_decay_mult=0)
    launch.train(cfg, validate=False)
    logged, printed = next(tmp_path.glob("*/*.log")).read_text(), capsys.readouterr().out
    assert "Saving checkpoint" in printed
    for listing in ("train_dataloader = ", "before_train_epoch:", "paramwise_options"):
        assert listing in logged
        assert listing not in printed


def test_two_runs_that_start_in_the_same_second_keep_their_own_logs(tmp_path, monkeypatch):
    monkeypatch.setattr("mmengine.runner.runner.time", Mock(wraps=time, time=lambda: 1e9))
    for folder in (tmp_path / "first", tmp_path / "second"):
        runner = launch.train(short_config(folder, log_level="INFO"))
        assert len(runner.message_hub.get_scalar("val/normalised/MRE").data[0]) == 1
        assert next(folder.glob("*/*.log")).read_text().count("System environment") == 1


def test_resume_with_nothing_to_resume_keeps_load_from(tmp_path, demo_checkpoint):
    cfg = short_config(
        tmp_path, load_from=str(demo_checkpoint), **{"optim_wrapper.optimizer.lr": 0}
    )
    head = launch.train(cfg, resume="auto", validate=False).model.head
    stored = torch.load(demo_checkpoint, "cpu")["state_dict"]
    assert torch.equal(head.to_logits.weight.cpu(), stored["head.to_logits.weight"])


@pytest.mark.skipif(not (torch.cuda.is_available() or cpu_has_bf16()), reason="needs a GPU or bf16")
def test_amp_trains_in_half_precision(tmp_path):
    seen = set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda *call: seen.add(getattr(call[2], "dtype", None))
    ):
        runner = launch.train(short_config(tmp_path), amp=True, validate=False)
    assert seen & {torch.float16, torch.bfloat16}
    assert all(each.isfinite().all() for each in runner.model.state_dict().values())


@pytest.mark.parametrize(
    ("key", "value", "remedy"),
    [
        ("model.head.schema", "aariz29", "the same `schema`"),
        ("val_dataloader.dataset.schema", "aariz29", "the same `schema`"),
        ("model.backbone.vit.input_size", (160, 160), "one input_size"),
        ("model.head.decoder.input_size", (160, 160), "one input_size"),
    ],
)
def test_parts_that_disagree_are_refused_before_training(tmp_path, key, value, remedy):
    with pytest.raises(ConfigError, match=remedy):
        launch.train(short_config(tmp_path, **{key: value}))


def test_a_checkpoint_that_leaves_weights_random_is_not_scored(tmp_path, demo_checkpoint):
    with pytest.raises(ModelError, match=r"does not fit head\."):
        launch.test(short_config(tmp_path, **{"model.head.channels": 32}), demo_checkpoint)


@pytest.mark.parametrize("size", [0, 5000, 500_000])
def test_a_cut_checkpoint_is_named(tmp_path, demo_checkpoint, size):
    (tmp_path / "cut.pth").write_bytes(demo_checkpoint.read_bytes()[:size])
    with pytest.raises(ModelError, match=r"cut\.pth: damaged"):
        launch.test(short_config(tmp_path), tmp_path / "cut.pth")


def test_missing_data_is_one_line_with_the_remedy(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CJL_DATA", str(tmp_path))
    assert script("tools/train.py", "cjl_compact", "--work-dir", tmp_path) == 1
    output, (line,) = map(str.splitlines, capsys.readouterr())
    assert not output
    assert not list(tmp_path.iterdir())
    assert line.startswith(f"error: {tmp_path / 'isbi2015'}: no such data set; download")


def test_test_py_writes_metrics_predictions_and_overlays(tmp_path, demo_checkpoint):
    files = "--out", tmp_path / "a.json", "--dump", tmp_path / "a.pkl", "--work-dir", tmp_path
    overlays = "--show-dir", tmp_path / "shown", "--interval", 2
    assert script("tools/test.py", DEMO, demo_checkpoint, *files, *overlays) == 0
    figures = json.loads((tmp_path / "a.json").read_text())
    assert {"MRE", "SD", "SDR@2.5", "device/atlas/normalised/MRE", "landmark/Go/SDR@1"} <= set(
        figures
    )
    assert len(list((tmp_path / "shown").iterdir())) == 3
    assert (tmp_path / "a.pkl").stat().st_size


@pytest.mark.parametrize("prefix", ["", "module."])
def test_a_config_that_averages_weights_scores_a_bare_state_dict(tmp_path, demo_checkpoint, prefix):
    state = torch.load(demo_checkpoint)["state_dict"]
    torch.save({prefix + name: tensor for name, tensor in state.items()}, tmp_path / "bare.pth")
    cfg = short_config(tmp_path)
    cfg.custom_hooks.append(dict(type="EMAHook"))
    expected = launch.test(short_config(tmp_path), demo_checkpoint)
    assert launch.test(cfg, tmp_path / "bare.pth") == expected


def test_the_guards_stay_when_a_config_sets_its_own_hooks(tmp_path):
    options = {"custom_hooks": [dict(type="EmptyCacheHook")], "model.head.schema": "aariz29"}
    with pytest.raises(ConfigError, match="the same `schema`"):
        launch.train(short_config(tmp_path, **options))


def test_an_error_in_a_users_own_component_keeps_its_traceback(tmp_path):
    @MODELS.register_module(force=True)
    class FaultyLoss(torch.nn.Module):
        def forward(self, cells, normals):
            return cells.eror

    loss = dict(_delete_=True, type="FaultyLoss")
    with pytest.raises(AttributeError, match="eror"):
        launch.train(short_config(tmp_path, **{"model.head.loss_offset": loss}))


def test_a_second_run_cannot_enter_a_work_folder_that_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "_SECONDS_FOR_A_LOCK", 0)
    refusals = []

    def start_another(*_):
        with pytest.raises(TrainingError, match="another run is training here") as refusal:
            launch.train(short_config(tmp_path), validate=False)
        refusals.append(refusal)

    monkeypatch.setattr(launch.TransferHook, "before_train", start_another)
    launch.train(short_config(tmp_path), validate=False)
    assert len(refusals) == 1
