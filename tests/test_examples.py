"""Run the examples, which are the code that the manual shows."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest
import torch

from cjl_mm import Detector, Result
from cjl_mm.benchmark import load_suite
from cjl_mm.cli.main import main
from cjl_mm.datasets import select_films
from cjl_mm.engine import launch, read_curve
from cjl_mm.engine.variables import ineffective_override
from cjl_mm.io import ATLAS_IMAGE, read_one_film, write_atlas_warp
from cjl_mm.resources import SHIPPED_MODEL_DIR
from tests.helpers import AARIZ29, ROOT, run, write_labelled_warps
from tests.training import atlas_batch, build_model, set_everywhere, short_config

EXAMPLES = ROOT / "examples"
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def train_and_export(name):
    cfg = launch.load_config(EXAMPLES / "configs" / name, {"train_cfg.max_epochs": 1})
    set_everywhere(cfg.model, "pretrained", False)
    launch.train(cfg)
    assert main(["export", f"{cfg.work_dir}/epoch_1.pth", "--out", "my_model"]) == 0
    return Detector("my_model")


def test_predict_correct_fine_tune_export(checkout):
    for seed, split in enumerate(["train", "train", "val"]):
        film = write_atlas_warp(checkout / "films" / split / f"{seed}.png", seed)
        assert (
            main(["predict", f"films/{split}", "--out", f"own/{split}", "--formats", "labelme"])
            == 0
        )
    written = checkout / "own/val/labelme/2.json"
    shipped = Detector()(film.path).points
    assert read_one_film(written, AARIZ29).points(AARIZ29) == pytest.approx(shipped)

    stored = json.loads(written.read_text())
    stored["shapes"][0]["points"][0][0] += 3
    del stored["shapes"][9]
    written.write_text(json.dumps(stored))
    assert main(["data", "check", "own"]) == 0

    moved = abs(train_and_export("fine_tune.py")(film.path).points - shipped).mean()
    assert 0 < moved < 2


def test_a_new_loss_and_a_new_neck(checkout):
    cjl, env = Path(sys.executable).with_name("cjl"), {"PYTHONPATH": str(EXAMPLES)}
    run(cjl, "train", EXAMPLES / "configs/new_parts.py", env=env, cwd=checkout)
    first, *_, last = read_curve(checkout / "work_dirs/new_parts/curve.csv")
    assert last["MRE"] < first["MRE"]
    run(cjl, "test", "work_dirs/new_parts/epoch_3.pth", "--out", "a.json", env=env, cwd=checkout)
    assert json.loads((checkout / "a.json").read_text())["MRE"] < 2


def test_predicting_from_python():
    assert runpy.run_path(EXAMPLES / "predict.py")["result"] == Result.load("atlas.json")


def test_inference_with_mmpose(checkout):
    points = runpy.run_path(EXAMPLES / "mmpose_inference.py")["points"]
    assert points == pytest.approx(Detector(SHIPPED_MODEL_DIR)(ATLAS_IMAGE).points, abs=0.05)
    assert (checkout / "results/visualizations/atlas.png").is_file()


def test_the_plotted_sampling_points_lie_around_their_patch(checkout):
    names = runpy.run_path(EXAMPLES / "plot_attention.py")
    assert abs(names["locations"][0, names["middle"]] - 0.5).mean() < 0.2
    assert (checkout / "attention.png").is_file()


def test_tensorboard_and_gradient_accumulation(checkout):
    launch.train(short_config(checkout, EXAMPLES / "configs/tensorboard.py"), validate=False)
    assert list(checkout.rglob("events.out.tfevents.*"))
    assert torch.load("epoch_1.pth")["optimizer"]["state"][0]["step"] == 1  # for two batches


def test_a_measurement_of_ones_own(checkout):
    flags = "--out", "results", "--schema", str(EXAMPLES / "ramus.json")
    assert main(["predict", str(ATLAS_IMAGE), *flags]) == 0
    values = {it.name: it.value for it in Result.load("results/atlas.json").measurements}
    assert 60 < values["Ramus to FH"] < 90
    assert "no source given" in Path("results/measurements.csv").read_text("utf-8")


def test_a_label_format_of_ones_own():
    names, path = runpy.run_path(EXAMPLES / "pts_labels.py"), Path("a.pts")
    rows = "".join(f"{number + 11} {number + 21}\n" for number in range(29))
    text = f"version: 1\nn_points: 29\n{{\n{rows}}}\n"
    assert names["is_pts"](text)
    (labels,) = names["parse_pts"](path, text)
    assert labels.to_film(path, AARIZ29, pytest.fail).landmarks["N"] == (11, 21)


def test_a_suite_of_ones_own():
    suite = load_suite(EXAMPLES / "configs/suite.py")
    assert suite.row("ShuffleNet").config == EXAMPLES / "configs/baseline.py"


def test_a_protocol_of_ones_own(checkout):
    for seed, folder in enumerate(["north/train", "north/val", "south"]):
        write_labelled_warps(checkout / folder, [seed])
    protocol = shutil.copy(EXAMPLES / "clinics.json", checkout)
    for role, device in dict(train="North", val="North", test="South").items():
        assert [film.device for film in select_films(checkout, protocol, role)[0]] == [device]


@pytest.mark.parametrize("name", ["backbones", "baseline", "stock_head", "variables"])
def test_a_config_computes_its_losses(name):
    cfg = launch.load_config(EXAMPLES / f"configs/{name}.py", {"input_size": (96, 128)})
    assert ineffective_override(cfg) is None
    set_everywhere(cfg.model, "pretrained", False)
    model = build_model(cfg)
    losses = model(**model.data_preprocessor(atlas_batch(cfg.train_dataloader, 1)), mode="loss")
    assert sum(losses.values()).isfinite()
