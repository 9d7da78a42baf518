import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from cjl_mm.engine import launch
from cjl_mm.exceptions import ConfigError
from tests.helpers import DEMO, SHORT_RUN, cfg_options, run
from tests.training import short_config

MMPOSE_TOOLS = Path(find_spec("mmpose").origin).parent / ".mim" / "tools"
GAUSSIAN = dict(type="MSRAHeatmap", input_size=(128, 160), heatmap_size=(32, 40), sigma=2)


def with_stock_head(work_dir, outputs=19):
    cfg = short_config(work_dir)
    cfg.model.head = dict(
        type="HeatmapHead",
        in_channels=64,
        out_channels=outputs,
        deconv_out_channels=None,
        decoder=GAUSSIAN,
    )
    cfg.train_dataloader.dataset.pipeline[-2].encoder = GAUSSIAN
    return cfg


def with_stock_backbone(work_dir):
    cfg = short_config(
        work_dir, **{"model.head.in_channels": 512, "model.head.contour_branch.in_channels": 256}
    )
    cfg.model.backbone = dict(type="ResNet", depth=18, in_channels=1, out_indices=(2, 3))
    cfg.model.neck = None
    return cfg


def test_mmposes_own_scripts_run_our_config_beside_one_of_their_bases(tmp_path):
    config = tmp_path / "config.py"
    config.write_text(f"_base_ = [{str(DEMO)!r}, 'mmpose::_base_/datasets/coco.py']\n")
    common = ["--work-dir", tmp_path, *cfg_options(SHORT_RUN)]
    run(sys.executable, MMPOSE_TOOLS / "train.py", config, *common)
    outputs = ["--out", tmp_path / "metrics.json", "--show-dir", tmp_path / "shown"]
    run(sys.executable, MMPOSE_TOOLS / "test.py", DEMO, tmp_path / "epoch_1.pth", *outputs, *common)
    assert json.loads((tmp_path / "metrics.json").read_text())["MRE"] > 0
    assert len(list((tmp_path / "shown").iterdir())) == 5


@pytest.mark.parametrize("mixed", [with_stock_head, with_stock_backbone])
def test_stock_parts_train_and_test_with_ours(tmp_path, mixed):
    launch.train(mixed(tmp_path), validate=False)
    assert 0 < launch.test(mixed(tmp_path), tmp_path / "epoch_1.pth")["MRE"] < 200


def test_a_stock_head_of_the_wrong_size_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="out_channels=19"):
        launch.train(with_stock_head(tmp_path, outputs=17))
