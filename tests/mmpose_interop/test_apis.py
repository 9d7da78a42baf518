"""MMPose's inference APIs give the points of Detector."""

import cv2
import numpy as np
import pytest
from mmpose.apis import MMPoseInferencer, Pose2DInferencer, inference_topdown, init_model
from numpy.testing import assert_allclose
from PIL import Image

from cjl_mm import Detector
from cjl_mm.engine import launch
from cjl_mm.exceptions import ConfigError, FilmError
from cjl_mm.io import ATLAS_IMAGE
from cjl_mm.resources import SHIPPED_MODEL_DIR
from tests.helpers import DEMO, ROOT
from tests.training import short_config

pytestmark = pytest.mark.slow

SHIPPED, ATLAS = str(ROOT / "configs/cjl_shipped.py"), str(ATLAS_IMAGE)
LINK_COLOUR = (190, 255, 120)


@pytest.fixture(scope="module")
def model():
    return init_model(SHIPPED, "cjl://shipped", device="cpu")


@pytest.fixture(scope="module")
def expected():
    return Detector(SHIPPED_MODEL_DIR)(ATLAS).points


def points_of(model, *arguments):
    (sample,) = inference_topdown(model, *arguments)
    return sample.pred_instances.keypoints[0]


@pytest.mark.parametrize(
    "read", [str, cv2.imread, lambda path: cv2.imread(path, 0)], ids=["path", "BGR", "grey"]
)
def test_inference_topdown(model, expected, read):
    assert_allclose(points_of(model, read(ATLAS)), expected, atol=0.05)


def test_a_box_chooses_one_of_two_films(model, expected, atlas_pixels):
    height, width = atlas_pixels.shape
    pair = np.hstack([atlas_pixels[:, ::-1], atlas_pixels])
    found = points_of(model, pair, [[width, 0, 2 * width, height]])
    assert_allclose(found - (width, 0), expected, atol=0.05)
    with pytest.raises(FilmError, match="lies off"):
        points_of(model, pair, [[3 * width, 0, 4 * width, height]])


def test_a_jpeg_with_an_exif_orientation_is_not_cropped(model, atlas_pixels, tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(atlas_pixels)).save(path := str(tmp_path / "a.jpg"), exif=exif)
    assert_allclose(points_of(model, path), Detector(SHIPPED_MODEL_DIR)(path).points, atol=0.05)


@pytest.mark.parametrize("inferencer", [Pose2DInferencer, MMPoseInferencer])
def test_an_inferencer_draws_a_skeleton(expected, tmp_path, inferencer):
    infer = inferencer(SHIPPED, "cjl://shipped", device="cpu")
    for film in (ATLAS, cv2.imread(ATLAS)):
        (result,) = infer(film, return_vis=True, out_dir=str(tmp_path))
        assert_allclose(result["predictions"][0][0]["keypoints"], expected, atol=0.05)
        assert (result["visualization"][0] == LINK_COLOUR).all(axis=2).sum() > 500
    assert (tmp_path / "predictions/atlas.json").is_file()
    (result,) = infer(ATLAS, return_vis=True, draw_heatmap=True)
    assert len(result["visualization"][0]) == 2 * len(cv2.imread(ATLAS))


def test_a_checkpoint_alone_makes_an_inferencer(demo_checkpoint):
    (result,) = Pose2DInferencer(None, str(demo_checkpoint), device="cpu")(ATLAS)
    from_config = points_of(init_model(DEMO, str(demo_checkpoint), "cpu"), ATLAS)
    assert_allclose(result["predictions"][0][0]["keypoints"], from_config)


def test_a_resized_checkpoint_needs_the_config_of_its_run(tmp_path):
    launch.train(short_config(tmp_path), validate=False, input_size=(96, 128))
    checkpoint = str(tmp_path / "epoch_1.pth")
    with pytest.raises(ConfigError, match=r"learned at \(96, 128\).*work folder"):
        points_of(init_model(DEMO, checkpoint, "cpu"), ATLAS)
    assert points_of(init_model(tmp_path / DEMO.name, checkpoint, "cpu"), ATLAS).shape == (19, 2)


def test_a_mirrored_film_is_refused(model, atlas_pixels, tmp_path):
    Image.fromarray(atlas_pixels[:, ::-1]).save(path := str(tmp_path / "mirrored.png"))
    with pytest.raises(FilmError, match=r"mirrored\.png: is mirrored.*Detector"):
        points_of(model, path)
    with pytest.raises(FilmError, match="is mirrored"):
        list(MMPoseInferencer(SHIPPED, "cjl://shipped", device="cpu")(path))
