"""MMPose's own scripts, started as its tutorials start them."""

import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tests.training  # noqa: F401
from tests.helpers import DEMO, ROOT, SHORT_RUN, cfg_options, run, script

pytestmark = pytest.mark.slow

TOOLS = Path(find_spec("mmpose").origin).parent / ".mim" / "tools"
GET_FLOPS = TOOLS / "analysis_tools/get_flops.py"


@pytest.fixture
def call(capsys):
    """Run a script in this process, which is quicker, and return what it prints."""

    def call(path, *arguments):
        assert script(path, *arguments) == 0
        return capsys.readouterr().out

    return call


def flops_in(output):
    number, prefix = re.search(r"Flops: ([\d.]+)([MG])", output).groups()
    return float(number) * dict(M=1e6, G=1e9)[prefix]


def test_train_and_test_run_our_config_beside_one_of_their_bases(call, tmp_path):
    config = tmp_path / "config.py"
    config.write_text(f"_base_ = [{str(DEMO)!r}, 'mmpose::_base_/datasets/coco.py']\n")
    common = ["--work-dir", tmp_path, *cfg_options(SHORT_RUN)]
    run(sys.executable, TOOLS / "train.py", config, *common)
    outputs = ["--out", tmp_path / "metrics.json", "--show-dir", tmp_path / "shown"]
    call(TOOLS / "test.py", DEMO, tmp_path / "epoch_1.pth", *outputs, *common)
    assert json.loads((tmp_path / "metrics.json").read_text())["MRE"] > 0
    assert len(list((tmp_path / "shown").iterdir())) == 5


def test_get_flops_imports_mmpose_before_any_config():
    assert flops_in(run(sys.executable, GET_FLOPS, DEMO).stdout) > 0


def test_flops_follow_the_input_shape_and_count_the_second_stage(call):
    own = flops_in(call(GET_FLOPS, DEMO, "--input-shape", 160, 128))
    assert flops_in(call(GET_FLOPS, DEMO, "--input-shape", 320, 256)) / own == pytest.approx(4, 0.1)
    first, both = (
        flops_in(call(GET_FLOPS, ROOT / "configs" / name))
        for name in ("cjl_compact.py", "cjl_two_stage.py")
    )
    assert both > first + 1e9


@pytest.mark.parametrize(
    ("flags", "size"),
    [([], (128, 320)), (["--phase", "val"], (128, 160)), (["--mode", "original"], None)],
)
def test_browse_dataset_draws_the_labels_on_the_film(call, tmp_path, flags, size):
    outputs = ["--not-show", "--output-dir", tmp_path, "--max-item-per-dataset", 1]
    call(TOOLS / "misc/browse_dataset.py", DEMO, *outputs, *flags, *cfg_options(SHORT_RUN))
    (path,) = tmp_path.iterdir()
    picture = Image.open(path)
    assert picture.size == size or (size is None and min(picture.size) >= 400)
    pixels = np.asarray(picture)[:160] if size else np.asarray(picture)
    assert (pixels == (0, 230, 255)).all(axis=2).sum() > 19
    assert pixels[np.ptp(pixels, axis=2) == 0].std() > 20  # the film is visible
