import pytest
from mmengine import Config

from cjl_mm.engine import launch
from cjl_mm.exceptions import ConfigError
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

ZOO = sorted((ROOT / "configs/zoo").glob("*.py"))


def zoo_config(folder, base, arguments="", more=""):
    (path := folder / "zoo.py").write_text(
        f"_base_ = ['mmpose::{base}.py']\nfrom cjl_mm.engine import train_on_films\n"
        f"train_on_films(_base_, {arguments})\n{more}"
    )
    return path


def test_the_examples_have_three_lines_and_each_another_head():
    assert all(len(path.read_text().splitlines()) == 3 for path in ZOO)
    assert len({Config.fromfile(path).model.head.type for path in ZOO}) == len(ZOO) >= 5


@pytest.mark.parametrize(
    "base",
    [
        "body_2d_keypoint/rtmpose/coco/rtmpose-s_8xb256-420e_aic-coco-256x192",
        "body_2d_keypoint/topdown_heatmap/coco/td-hm_cpm_8xb64-210e_coco-256x192",
        "body_2d_keypoint/topdown_heatmap/coco/td-hm_rsn18_8xb32-210e_coco-256x192",
    ],
    ids=["mmdet parts and joined data sets", "keypoints in the backbone", "several codecs"],
)
def test_a_zoo_config_trains_and_tests_on_a_protocol(tmp_path, data_root, monkeypatch, base):
    monkeypatch.setenv("CJL_DATA", str(data_root))
    arguments = "protocol='all-devices', schema='aariz29', pretrained=False"
    path = zoo_config(tmp_path, base, arguments, "train_cfg = dict(max_epochs=1)")
    launch.train(
        launch.load_config(path, work_dir=tmp_path / "run"), validate=False, input_size=(96, 128)
    )
    figures = launch.test(
        launch.load_config(path, work_dir=tmp_path / "run"), tmp_path / "run/epoch_1.pth"
    )
    assert figures["landmark/SoftN/films"] == 2
    assert "domain/target/films" not in figures


def test_a_head_with_three_maps_for_each_landmark(tmp_path):
    base = (
        "body_2d_keypoint/topdown_heatmap/coco/td-hm_hrnet-w32_udp-regress-8xb64-210e_coco-256x192"
    )
    assert Config.fromfile(zoo_config(tmp_path, base)).model.head.out_channels == 3 * 19


def test_a_bottom_up_config_is_refused(tmp_path):
    path = zoo_config(tmp_path, "body_2d_keypoint/dekr/coco/dekr_hrnet-w32_8xb10-140e_coco-512x512")
    with pytest.raises(ConfigError, match="not a top-down model"):
        launch.load_config(path)
