"""Runs the configs that the docs show, as they stand there."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from cjl_mm import Detector
from cjl_mm.cli.main import main
from cjl_mm.engine import launch, read_curve
from cjl_mm.io import ATLAS_IMAGE, read_one_film, write_atlas_warp
from cjl_mm.resources import SHIPPED_MODEL_DIR
from tests.helpers import AARIZ29, ROOT, doc_block, run
from tests.training import atlas_batch, build_model, set_everywhere


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    return tmp_path


def train_and_export(config):
    cfg = launch.load_config(config, {"train_cfg.max_epochs": 1})
    set_everywhere(cfg.model, "pretrained", False)
    launch.train(cfg, validate=False)
    assert main(["export", config, f"{cfg.work_dir}/epoch_1.pth", "--out", "my_model"]) == 0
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

    (checkout / "mine.py").write_text(doc_block("own-data.md", "python"))
    moved = abs(train_and_export("mine.py")(film.path).points - shipped).mean()
    assert 0 < moved < 2


def test_a_new_anatomy(checkout):
    (checkout / "finger.json").write_text(doc_block("new-anatomy.md", "json"))
    (checkout / "finger.py").write_text(doc_block("new-anatomy.md", "python"))
    rows = ["image,landmark,x,y,split"]
    for seed, split in enumerate(["train", "train", "val"]):
        film = write_atlas_warp(checkout / "fingers" / f"{seed}.png", seed)
        points = zip(["base", "joint", "tip"], film.landmarks.values(), strict=False)
        rows += [f"{seed}.png,{name},{x},{y},{split}" for name, (x, y) in points]
    (checkout / "fingers" / "labels.csv").write_text("\n".join(rows))

    detector = train_and_export("finger.py")
    (checkout / "finger.json").unlink()  # the model folder holds its schema
    result = Detector("my_model", "torch")(film.path)
    assert (
        [each.name for each in result.landmarks]
        == detector.schema.names
        == ["base", "joint", "tip"]
    )
    assert [each.name for each in result.measurements] == ["flexion"]


def test_a_new_loss_and_a_new_neck(checkout):
    (checkout / "tools").symlink_to(ROOT / "tools")
    for index, name in enumerate(["my_parts.py", "my_config.py"]):
        (checkout / name).write_text(doc_block("walkthrough.md", "python", index))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run("bash", "-ec", doc_block("walkthrough.md", "sh"), env={"PATH": path}, cwd=checkout)
    first, *_, last = read_curve(checkout / "work_dirs/my_config/curve.csv")
    assert last["MRE"] < first["MRE"]
    assert json.loads((checkout / "figures.json").read_text())["MRE"] < 2


def test_inference_with_mmpose(checkout):
    shutil.copy(ATLAS_IMAGE, "film.png")
    exec(doc_block("mmpose.md", "python"), names := {})
    assert names["points"] == pytest.approx(
        Detector(SHIPPED_MODEL_DIR)("film.png").points, abs=0.05
    )
    assert (checkout / "results/visualizations/film.png").is_file()


@pytest.mark.parametrize(
    ("page", "index"), [("extending.md", 0), ("extending.md", 1), ("training.md", 0)]
)
def test_a_config_of_the_manual_computes_its_losses(tmp_path, page, index):
    configs = shutil.copytree(ROOT / "configs", tmp_path / "configs")
    (configs / "mine.py").write_text(doc_block(page, "python", index))
    cfg = launch.load_config(configs / "mine.py", {"input_size": (96, 128)})
    set_everywhere(cfg.model, "pretrained", False)
    model = build_model(cfg)
    losses = model(**model.data_preprocessor(atlas_batch(cfg.train_dataloader, 1)), mode="loss")
    assert sum(losses.values()).isfinite()
