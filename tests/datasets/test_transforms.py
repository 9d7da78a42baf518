import numpy as np
import pytest
import torch
from mmengine.dataset import Compose
from numpy.testing import assert_allclose
from PIL import Image

from cjl_mm.datasets import (
    DegradeFilm,
    FitView,
    LoadFilm,
    RandomDegradation,
    RandomOverlay,
    RandomPatches,
    RandomView,
    XrayAppearance,
)
from cjl_mm.io import ATLAS_IMAGE
from tests.reference import blob, centroid
from tests.training import short_config

POINTS = np.array([[[301.5, 402.25], [700, 900]]], np.float32)


@pytest.fixture
def sample(tmp_path):
    np.random.seed(0)
    Image.fromarray(blob((900, 1100), POINTS[0, 0], 12).round().astype(np.uint8)).save(
        tmp_path / "a.png"
    )
    return dict(
        img_path=str(tmp_path / "a.png"), keypoints=POINTS, keypoints_visible=np.ones((1, 2))
    )


@pytest.mark.parametrize("cache_side", [None, 500])
def test_random_views_keep_labels_on_their_pixels_and_in_view(sample, cache_side):
    for _ in range(20):
        results = RandomView((160, 192), crop_prob=0)(LoadFilm(cache_side)(dict(sample)))
        points = results["transformed_keypoints"][0]
        assert ((points > 0) & (points < (160, 192))).all()
        if points[0].min() > 10:  # else the view's edge cuts the blob
            assert_allclose(centroid(results["img"]), points[0], atol=0.05)


def test_painted_margins_spare_the_landmarks(sample):
    for _ in range(20):
        results = RandomView((160, 192), crop_prob=1)(LoadFilm(500)(dict(sample)))
        x, y = results["transformed_keypoints"][0, 0].round().astype(int)
        assert results["img"][y, x] > 200


def test_random_patches_keep_labels_on_their_pixels(sample):
    results = RandomPatches(dict(patch_size=64))(LoadFilm(500)(sample))
    assert results["patches"].shape == (2, 64, 64)
    assert_allclose(centroid(results["patches"][0]), results["patch_points"][0], atol=0.05)


def test_a_third_of_the_patches_are_wide_if_the_refiner_takes_a_wide_look(sample):
    cut = RandomPatches(dict(patch_side=0.5, context_side=1), zoom=0)
    loaded, areas = LoadFilm(500)(sample), []
    for _ in range(60):
        results = cut(dict(loaded))
        assert_allclose(centroid(results["patches"][0]), results["patch_points"][0], atol=0.05)
        areas.append(results["patches"][0].sum())
    is_wide = np.array(areas) < max(areas) / 2
    assert_allclose(areas, np.where(is_wide, 1 / 4, 1) * max(areas), rtol=0.03)
    assert 10 < is_wide.sum() < 30


def test_an_overlay_stays_fainter_than_its_patch():
    np.random.seed(0)
    spreads = np.linspace(1, 20, 40)
    patches = np.random.normal(128, spreads[:, None, None], (40, 32, 32)).astype(np.float32)
    overlaid = RandomOverlay(contrast=0.3, prob=0.5)(dict(patches=patches.copy()))["patches"]
    shares = (overlaid - patches).std(axis=(1, 2)) / patches.std(axis=(1, 2))
    assert 10 < np.count_nonzero(shares) < 30
    assert 0.2 < shares.max() <= 0.3


def test_appearance_varies_within_range_and_can_be_turned_off(atlas_pixels):
    np.random.seed(0)
    stack = np.stack([atlas_pixels[::8, ::8]] * 20).astype(np.float32)
    varied = XrayAppearance()(dict(img=stack))["img"]
    assert varied.dtype == np.float32
    assert 0 <= varied.min() <= varied.max() <= 255
    assert len({image.tobytes() for image in varied}) == 20
    assert_allclose(XrayAppearance(strength=0)(dict(img=stack))["img"], stack, atol=1e-3)


def test_no_label_shapes_the_test_input(sample):
    pipeline = Compose(short_config().test_pipeline)
    first, second = (pipeline({**sample, "keypoints": points}) for points in (POINTS, POINTS / 3))
    assert torch.equal(first["inputs"], second["inputs"])
    assert first["data_samples"].gt_instances.bboxes.tolist() == [[0, 0, 900, 1100]]


def test_a_degraded_film_is_the_same_each_time_and_keeps_its_geometry():
    def view(*steps):
        pipeline = [LoadFilm(), *steps, FitView((96, 128))]
        return Compose(pipeline)(dict(img_path=str(ATLAS_IMAGE)))

    def difference(*steps):
        return np.abs(view(*steps)["img"] - view()["img"]).mean()

    degraded = view(DegradeFilm())
    assert max(degraded["film"].shape) == 400
    np.testing.assert_array_equal(degraded["img"], view(DegradeFilm())["img"])
    assert difference(DegradeFilm(noise=0, quality=100)) < 1.5 < difference(DegradeFilm())


def test_random_degradation_varies_and_keeps_labels_on_their_pixels(sample):
    degrade, sides = RandomDegradation(prob=0.5), []
    for _ in range(20):
        results = RandomPatches(dict(patch_size=64))(degrade(LoadFilm()(dict(sample))))
        sides.append(len(results["film"]))
        bright = (results["patches"][0] - 50).clip(0)
        assert_allclose(centroid(bright), results["patch_points"][0], atol=0.2)
    degraded = [side for side in sides if side != 1100]
    assert 5 <= len(set(degraded)) <= 15
    assert 350 <= min(degraded) <= max(degraded) <= 800
