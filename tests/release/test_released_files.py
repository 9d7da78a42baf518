import json

import pytest
import torch
from mmpose.apis import inference_topdown, init_model
from numpy.testing import assert_allclose

from cjl_mm import Detector
from cjl_mm.anatomy import load_schema
from cjl_mm.benchmark import load_suite
from cjl_mm.benchmark.planner import Planner
from cjl_mm.engine import launch, resize_config
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import ATLAS_IMAGE, read_comparisons, read_result
from tests.helpers import ROOT, cjl
from tests.training import atlas_batch

pytestmark = pytest.mark.slow


def assert_holds(current, stored, tolerance=0):
    """Every stored field is there, with its value. New fields may have joined."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(current[key], value, tolerance)
    elif isinstance(stored, list):
        for new, old in zip(current, stored, strict=True):
            assert_holds(new, old, tolerance)
    else:
        assert current == (pytest.approx(stored, abs=tolerance) if stored else stored)


@pytest.fixture(params=["released", "current"])
def tiny(request, release, tmp_path):
    """The stored model's config, on the bases of the release or on today's."""
    bases = release if request.param == "released" else ROOT
    (tmp_path / "configs").symlink_to(bases / "configs")
    (path := tmp_path / "tiny.py").write_bytes((release / "tiny.py").read_bytes())
    return launch.load_config(path, work_dir=tmp_path / "run")


def test_a_result_opens_whole(release):
    path = release / "shipped_result.json"
    assert_holds(read_result(path).to_dict(), json.loads(path.read_bytes()))


def test_a_schema_opens_whole(release):
    path = release / "schema.json"
    assert_holds(load_schema(path).to_dict(), json.loads(path.read_bytes()))


@pytest.mark.parametrize("device", ["cpu", "torch"])
def test_a_model_folder_gives_the_released_result(release, device):
    stored = json.loads((release / "tiny_result.json").read_bytes())
    for landmark in stored["landmarks"]:
        del landmark["ellipse"]["angle"]  # that of a nearly round ellipse varies with the CPU
    current = Detector(release / "model", device)(ATLAS_IMAGE, spacing=0.25).to_dict()
    del current["measurements"][len(stored["measurements"]) :]  # those that today's summary adds
    assert_holds(current, stored, tolerance=0.05)


def test_the_default_model_has_every_field_and_measurement_of_the_released_one(release):
    stored = json.loads((release / "shipped_result.json").read_bytes())
    current = Detector()(ATLAS_IMAGE, spacing=0.25).to_dict()
    assert stored.keys() <= current.keys()
    for key in ("landmarks", "measurements"):
        for old, new in zip(stored[key], current[key][: len(stored[key])], strict=True):
            assert (old["name"], old.keys() - new.keys()) == (new["name"], set())


@pytest.mark.parametrize("weights", ["epoch_16.pth", "model"])
def test_a_checkpoint_gives_the_points_of_its_films_file(release, tiny, tmp_path, weights):
    tiny.test_evaluator.films_file = str(tmp_path / "films.json")
    launch.test(tiny, release / weights)
    stored, schema = read_comparisons(release / "films.json")
    assert schema.name == "isbi19"
    for old, new in zip(stored, read_comparisons(tmp_path / "films.json")[0], strict=True):
        assert_allclose(new.predicted, old.predicted, atol=0.1)
        assert_allclose(new.reference, old.reference, atol=1e-2)


def test_a_checkpoint_resumes(release, tiny):
    tiny.train_cfg.max_epochs = 17
    runner = launch.train(tiny, resume=str(release / "epoch_16.pth"))
    assert runner.iter == 170
    assert runner.message_hub.get_scalar("val/MRE").current() < 0.5


def test_a_checkpoint_is_drawn_with_a_skeleton(release):
    model = init_model(release / "tiny.py", str(release / "epoch_16.pth"), "cpu", cfg_options={})
    assert model.dataset_meta["skeleton_links"][0] == (1, 0)  # from N to S


@pytest.mark.parametrize("tiny", ["current"], indirect=True)
@pytest.mark.parametrize("trained_with_it", [True, False])
def test_a_network_that_learned_on_views_normalised_twice_keeps_them(
    release, tiny, tmp_path, trained_with_it
):
    preprocessor = dict(type="PoseDataPreprocessor", mean=[120], std=[50])
    checkpoint = torch.load(release / "epoch_16.pth")
    if trained_with_it:
        checkpoint["meta"]["cfg"] += (
            "data_preprocessor = dict(type='PoseDataPreprocessor', mean=[120])"
        )
    torch.save(checkpoint, tmp_path / "old.pth")
    tiny.merge_from_dict(
        {"model.first_stage.data_preprocessor": preprocessor, "train_cfg.max_epochs": 17}
    )
    launch.train(tiny.copy(), resume=str(tmp_path / "old.pth"), validate=False)
    for path in (tmp_path / "old.pth", tmp_path / "run/epoch_17.pth"):
        model = init_model(tiny.copy(), str(path), "cpu", cfg_options={})
        views = model.data_preprocessor(atlas_batch(tiny.test_dataloader))["inputs"]
        assert views.std() == pytest.approx(1 / 50 if trained_with_it else 1, rel=0.01)


def test_benchmark_predictions_open(release, data_root, tmp_path, monkeypatch):
    monkeypatch.setenv("CJL_DATA", str(data_root))
    suite = load_suite(release / "configs/suites/compact.py")
    run = Planner(suite, suite.protocol, tmp_path, launcher=None).run(suite.row("CJL"), seed=0)
    run.folder.mkdir(parents=True)
    run.predictions_path("val").write_bytes((release / "val-predictions.json").read_bytes())
    (film,), _ = run.films("val")
    assert_allclose(film.predicted - film.reference, [(3, 4)] * 19)


def test_a_checkpoint_exports_and_keeps_its_points_in_int8(release, tmp_path):
    inputs = release / "tiny.py", release / "epoch_16.pth"
    assert cjl("export", *inputs, "--int8", "--out", tmp_path) == 0
    assert b"QuantizeLinear" in (tmp_path / "refiner.onnx").read_bytes()
    assert b"QuantizeLinear" not in (tmp_path / "first_stage.onnx").read_bytes()  # it has a ViT
    detectors = Detector(tmp_path), Detector(release / "model")
    assert [it.manifest.halves_films for it in detectors] == [True, False]
    quantised, exact = (it(ATLAS_IMAGE, force=True).points for it in detectors)
    assert 0 < abs(quantised - exact).mean() < 1


@pytest.mark.parametrize("tiny", ["current"], indirect=True)
def test_mmposes_apis_refuse_a_released_checkpoint_under_a_config_of_another_size(release, tiny):
    resize_config(tiny, (96, 128))
    model = init_model(tiny, str(release / "epoch_16.pth"), "cpu", cfg_options={})
    with pytest.raises(ConfigError, match="the checkpoint learned at"):
        inference_topdown(model, str(ATLAS_IMAGE))
