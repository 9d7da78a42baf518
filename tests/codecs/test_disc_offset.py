import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmengine.dataset import Compose
from numpy.testing import assert_allclose
from PIL import Image

from cjl_mm.codecs import DiscOffset
from cjl_mm.exceptions import ConfigError
from cjl_mm.models import HeadMaps
from tests.training import build_model, short_config


def encode(point, visible=1, **settings):
    return DiscOffset((640, 800), **settings).encode(np.array([[point]]), np.array([[visible]]))


def test_the_papers_disc():
    encoded = encode((101.5, 201.5))  # the centre of the cell in row 50, column 25
    assert encoded["heatmaps"][0, 50].nonzero()[0].tolist() == list(range(15, 36))
    assert encoded["heatmaps"].sum() * 16 == pytest.approx(np.pi * 41**2, rel=0.02)
    assert_allclose(encoded["offsets"][:, 48, 30], [-20 / 41, 8 / 41], rtol=1e-6)


def test_the_radius_follows_the_height():
    assert DiscOffset((320, 400)).radius == pytest.approx(20.5)


@pytest.mark.parametrize(("point", "visible"), [((100, 100), 0), ((-3, 100), 1), ((100, 803), 1)])
def test_unlabelled_and_unseen_landmarks_are_masked(point, visible):
    encoded = encode(point, visible)
    assert not encoded["keypoint_weights"].any()
    assert not encoded["heatmaps"].any()


def test_a_second_peak_does_not_pull_the_vote():
    near, far = encode((100.3, 200.7)), encode((400, 600))
    offsets = np.where(far["heatmaps"] > 0, far["offsets"], near["offsets"])
    points, scores = DiscOffset((640, 800)).decode(
        near["heatmaps"] + 0.5 * far["heatmaps"], offsets
    )
    assert_allclose(points, [[[100.3, 200.7]]], atol=1e-3)
    assert scores[0, 0] == pytest.approx(2 / 3, abs=0.02)


def test_a_size_that_the_stride_does_not_divide():
    with pytest.raises(ConfigError, match=r"use \(640, 800\)"):
        DiscOffset((641, 800))


@pytest.fixture(scope="module")
def estimator():
    return build_model(short_config()).eval()


@given(
    size=st.tuples(st.integers(16, 6000), st.integers(16, 6000)),
    seed=st.integers(0, 1000),
    sigma=st.sampled_from([None, 3.5]),
)
def test_film_coordinates_survive_the_whole_pipeline(
    estimator, tmp_path_factory, size, seed, sigma
):
    cfg = short_config()
    Image.new("L", size).save(path := tmp_path_factory.getbasetemp() / "film.bmp")
    points = np.random.default_rng(seed).random((1, 19, 2)) * np.subtract(size, 1)
    points[0, :2] = [(0, 0), np.subtract(size, 1)]
    load, fit, pack = cfg.test_pipeline
    targets = dict(type="GenerateTarget", encoder={**cfg.codec, "sigma": sigma})
    packed = Compose([load, fit, targets, pack])(
        dict(img_path=str(path), keypoints=points, keypoints_visible=np.ones((1, 19)))
    )

    fields = packed["data_samples"].gt_fields
    perfect = HeadMaps(
        fields.heatmaps.log()[None], fields.offsets.unflatten(0, (19, 2))[None], None
    )
    with estimator.head.register_forward_hook(lambda *_: perfect), torch.no_grad():
        (sample,) = estimator.predict(packed["inputs"][None], [packed["data_samples"]])
    assert_allclose(sample.pred_instances.keypoints, points, atol=0.05, rtol=0)
