import json
import pickle
import re
import shutil
from pathlib import Path

import onnx
import pytest
import torch
from mmengine.registry import TRANSFORMS
from numpy.testing import assert_allclose
from safetensors.torch import load_file

from cjl_mm import Detector
from cjl_mm.cli.main import main
from cjl_mm.engine import launch
from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.export import export
from cjl_mm.export.folder import require_same_results
from cjl_mm.io import ATLAS_IMAGE, default_data_root
from cjl_mm.resources import DEFAULT_MODEL_DIR
from tests.helpers import DEMO, ROOT, needs_real_films
from tests.training import short_config

pytestmark = pytest.mark.slow

TWO_STAGES = Path(__file__).with_name("two_stage_demo.py")


@pytest.fixture(scope="module", params=[DEMO, TWO_STAGES], ids=["one stage", "two stages"])
def exported(request, tmp_path_factory):
    """(config, checkpoint, model folder)"""
    work_dir = tmp_path_factory.mktemp("export")
    launch.train(short_config(work_dir, request.param), validate=False)
    checkpoint, folder = work_dir / "epoch_1.pth", work_dir / "model"
    assert main(["export", str(request.param), str(checkpoint), "--out", str(folder)]) == 0
    return request.param, checkpoint, folder


@pytest.mark.parametrize("device", ["cpu", "torch", "cuda"])
def test_the_runtimes_agree_with_the_test_loop(exported, tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    config, _, folder = exported
    cfg = short_config(tmp_path, config)
    cfg.test_evaluator = dict(type="DumpResults", out_file_path=str(tmp_path / "dump.pkl"))
    # The folder's own weights: a barely trained model has no clear peaks to survive rounding.
    launch.test(cfg, folder)
    detector = Detector(folder, device)
    for sample in pickle.loads((tmp_path / "dump.pkl").read_bytes()):
        expected = sample["pred_instances"]["keypoints"][0]
        found = detector(sample["img_path"]).points
        assert_allclose(found, expected, atol=0.03 / sample["spacing_mm"][0], rtol=0)


def test_weights_are_stored_once_in_fp16_and_no_path_leaks(exported):
    _, checkpoint, folder = exported
    stored = load_file(folder / "weights.safetensors")
    for name, tensor in torch.load(checkpoint, "cpu")["state_dict"].items():
        assert torch.equal(stored[name], tensor.half() if tensor.is_floating_point() else tensor)
    for path in (*folder.glob("*.onnx"), folder / "model.json"):
        assert path.stat().st_size < 400_000
        assert str(ROOT).encode() not in path.read_bytes()


def test_the_folder_is_calibrated(exported):
    landmarks = Detector(exported[2])(ATLAS_IMAGE).landmarks
    assert min(each.ellipse.minor for each in landmarks if each.seen) > 0


def test_int8_needs_a_second_stage(demo_checkpoint, tmp_path, capsys):
    assert main(["export", str(DEMO), str(demo_checkpoint), "--int8", "--out", str(tmp_path)]) == 1
    assert "needs a second stage" in capsys.readouterr().err


def test_the_default_model_keeps_its_points_in_int8():
    quantised, exact = (Detector(device=it)(ATLAS_IMAGE).points for it in ("cpu", "torch"))
    assert 0 < abs(quantised - exact).mean() < 0.5  # of pixels of a quarter of a millimetre


@needs_real_films
def test_int8_keeps_faint_skin_on_a_film_with_a_bright_side():
    result = Detector()(default_data_root() / "isbi2015/RawImage/TrainingData/131.jpg")
    assert all(landmark.seen for landmark in result.landmarks)


@pytest.mark.parametrize("stage", ["first_stage.onnx", "refiner.onnx"])
def test_int8_leaves_the_stem_the_norms_and_the_read_out_alone(stage):
    nodes = onnx.load(DEFAULT_MODEL_DIR / stage, load_external_data=False).graph.node
    quantised = [node.name for node in nodes if node.op_type == "QuantizeLinear"]
    assert quantised
    assert not [name for name in quantised if "GroupNormalization" in name]
    makers = {output: node.op_type for node in nodes for output in node.output}
    (pooling,) = (node for node in nodes if node.op_type == "MaxPool")
    assert makers[pooling.input[0]] == "Relu"
    convolutions = [node for node in nodes if node.op_type == "Conv"]
    in_8_bits = [makers.get(node.input[1]) == "DequantizeLinear" for node in convolutions]
    read_outs = 3 if stage == "first_stage.onnx" else 0  # the refiner's is a matrix product
    assert in_8_bits == [False] + [True] * (len(convolutions) - 1 - read_outs) + [False] * read_outs


def test_an_existing_folder_is_not_overwritten(exported, capsys):
    config, checkpoint, folder = map(str, exported)
    assert main(["export", config, checkpoint, "--out", folder]) == 1
    assert "not empty" in capsys.readouterr().err


def test_a_folder_cannot_name_code_to_run(exported, tmp_path):
    folder = shutil.copytree(exported[2], tmp_path / "model")
    stored = json.loads((folder / "model.json").read_text())
    stored["architecture"] = dict(type="os.mkdir", path=str(tmp_path / "ran"))
    (folder / "model.json").write_text(json.dumps(stored))
    with pytest.raises(ModelError, match="not a registered name"):
        Detector(folder, "torch")
    assert not (tmp_path / "ran").exists()


def test_a_frozen_first_stage_keeps_its_weights(tmp_path, demo_checkpoint):
    options = {
        "model.freeze_first_stage": True,
        "model.first_stage.init_cfg": dict(type="Pretrained", checkpoint=str(demo_checkpoint)),
    }
    model = launch.train(short_config(tmp_path, TWO_STAGES, **options), validate=False).model.cpu()
    stored = torch.load(demo_checkpoint, "cpu")["state_dict"]
    torch.testing.assert_close(model.first_stage.state_dict(), stored, atol=0, rtol=0)


def test_a_checkpoint_of_another_kind_of_model_is_refused(tmp_path, demo_checkpoint):
    with pytest.raises(ModelError, match="none of this model's weights"):
        launch.train(short_config(tmp_path, TWO_STAGES, load_from=str(demo_checkpoint)))


def test_a_test_step_that_a_folder_cannot_store_is_refused(tmp_path, demo_checkpoint):
    def negative():
        return lambda results: {**results, "img": 255 - results["img"]}

    TRANSFORMS.register_module("Negative", module=negative, force=True)
    cfg = short_config()
    cfg.test_dataloader.dataset.pipeline.insert(2, dict(type="Negative"))
    with pytest.raises(ConfigError, match="changes the input"):
        export(cfg, demo_checkpoint, tmp_path / "model", calibrate=False)
    assert not list(tmp_path.iterdir())


def test_a_prediction_that_the_graph_does_not_repeat_is_refused(exported, monkeypatch):
    config, _, folder = exported
    locator = Detector(folder, "torch").locator
    model = locator.runtime._model
    require_same_results(cfg := short_config(path=config), model, locator)
    forward = model.forward

    def shifted(*arguments, **keywords):
        (sample,) = forward(*arguments, **keywords)
        sample.pred_instances.keypoints += 20
        return [sample]

    monkeypatch.setattr(model, "forward", shifted)
    with pytest.raises(ModelError, match=r"miss the torch model's points by 5\.0 input"):
        require_same_results(cfg, model, locator)


def test_the_model_card_gives_the_test_loops_error_and_names_no_film(exported, tmp_path):
    config, _, folder = exported
    cfg = short_config(tmp_path, config)
    cfg.test_dataloader = cfg.val_dataloader
    card = (folder / "README.md").read_text()
    stated = float(re.search(r"error is ([\d.]+) mm, normalised", card)[1])
    assert stated == pytest.approx(launch.test(cfg, folder)["normalised/MRE"], abs=0.05)
    assert re.search(r"\| SoftPog +\| +\d+\.\d\d \|", card)
    assert ".png" not in card
    assert "ellipses were calibrated on those films" in card
