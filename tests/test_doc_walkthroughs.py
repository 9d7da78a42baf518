"""Runs the configs that the docs show, as they stand there."""

import json

import pytest

from cjl_mm import Detector
from cjl_mm.cli.main import main
from cjl_mm.engine import launch
from cjl_mm.io import read_one_film, write_atlas_warp
from tests.helpers import AARIZ29, ROOT, doc_block
from tests.training import set_everywhere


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
