import numpy as np
import pytest
import torch
from mmengine import DefaultScope
from mmengine.dataset import Compose, pseudo_collate

from cjl_mm.datasets import LoadFilm, RandomDamage, RandomPatches, RandomView
from cjl_mm.engine import launch
from cjl_mm.imaging import transform_points
from cjl_mm.io import load_atlas
from cjl_mm.models import build_model
from tests.helpers import AARIZ29, ROOT


def sample():
    points = load_atlas().points(AARIZ29)[None].astype(np.float32)
    visible = np.ones((1, 29), np.float32)
    return dict(
        img_path=str(load_atlas().path), schema=AARIZ29, keypoints=points, keypoints_visible=visible
    )


def greys_at_the_labels(results):
    points = transform_points(results["film_matrix"], results["keypoints"][0]).round().astype(int)
    on_film = ((points >= 0) & (points < results["film"].shape[::-1])).all(axis=1)
    greys = np.full(29, np.nan)
    greys[on_film] = results["film"][points[on_film, 1], points[on_film, 0]]
    return greys


def test_a_cut_moves_the_labels_with_the_film_and_loses_those_beyond_it():
    np.random.seed(0)
    load, lost = LoadFilm(cache_side=600), 0
    whole = greys_at_the_labels(load(sample()))
    for _ in range(20):
        cut = RandomDamage(1, 0, 0)(load(sample()))
        seen, greys = cut["keypoints_seen"][0], greys_at_the_labels(cut)
        assert np.array_equal(seen, np.isfinite(greys))
        assert np.array_equal(greys[seen], whole[seen])
        lost += np.sum(~seen)
        guessed = RandomView((224, 256))(cut)["transformed_keypoints"][0, ~seen]
        assert ((guessed >= 0) & (guessed <= (223, 255))).all()
        assert set(RandomPatches({})(cut)["patch_landmarks"]) == set(np.flatnonzero(seen))
    assert lost > 40


@pytest.mark.parametrize("odds", [(0, 1, 0), (0, 0, 1)], ids=["cover", "burn"])
def test_a_hidden_landmark_has_lost_its_grey_and_the_cached_film_is_untouched(odds):
    np.random.seed(0)
    load, changed = LoadFilm(cache_side=600), []
    whole = greys_at_the_labels(load(sample()))
    for _ in range(30):
        hidden = RandomDamage(*odds)(load(sample()))
        greys = greys_at_the_labels(hidden)
        changed += list(((greys != whole) | (greys == 0))[~hidden["keypoints_seen"][0]])
    assert len(changed) > 20
    assert np.mean(changed) > 0.9
    assert np.array_equal(greys_at_the_labels(load(sample())), whole)


def test_the_visibility_loss_teaches_which_landmarks_are_seen():
    torch.manual_seed(0)
    cfg = launch.load_config(ROOT / "configs/cjl_fast.py")
    stage = build_model(cfg.model, AARIZ29).first_stage
    steps = [
        *cfg.test_pipeline[:2],
        dict(type="GenerateTarget", encoder=cfg.codec),
        dict(type="PackFilm"),
    ]
    seen = np.arange(29)[None] % 3 > 0
    with DefaultScope.overwrite_default_scope("mmpose"):
        packed = Compose(steps)(dict(sample(), keypoints_seen=seen))
    samples, features = pseudo_collate([packed])["data_samples"], [torch.rand(1, 64, 8, 7)]
    optimiser = torch.optim.Adam(stage.head.to_visibility.parameters(), lr=0.3)
    for _ in range(15):
        optimiser.zero_grad()
        stage.head.loss(features, samples)["loss_visibility"].backward()
        optimiser.step()
    assert np.array_equal(stage.head.predict(features, samples)[0].keypoints_visible > 0.5, seen)
