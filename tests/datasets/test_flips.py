from dataclasses import replace

import numpy as np
import pytest
import torch
from mmpose.datasets.transforms import RandomFlip

import tests.training  # noqa: F401
from cjl_mm.anatomy import contour_spans
from cjl_mm.codecs import ContourHeatmap, Votes
from cjl_mm.datasets import LabelDataset, LoadFilm, RandomView, dataset_meta
from cjl_mm.engine.consistency import require_mirroring_for_flip_test, require_pairs_for_flips
from cjl_mm.exceptions import ConfigError
from cjl_mm.models import CJLHead
from cjl_mm.planning import plan_training
from tests.toy_anatomy import write_toys

SIZE = (128, 128)


@pytest.fixture
def schema(tmp_path):
    return plan_training(write_toys(tmp_path, 3)).schema


@pytest.fixture
def head(schema):
    losses = dict(type="SoftmaxHeatmapLoss"), dict(type="OffsetL1Loss")
    codec = dict(type="DiscOffset", input_size=SIZE, stride=4, radius=8)
    return CJLHead(schema.to_dict(), codec, *losses, in_channels=8, channels=8)


def test_a_mirrored_view_swaps_the_pairs_and_their_contours(tmp_path, schema):
    def view(flip_prob):
        dataset = LabelDataset(str(tmp_path / "labels.csv"), schema=schema.to_dict())
        sample = LoadFilm(cache_side=100)(dataset.get_data_info(0))
        sample = RandomView(SIZE, (1, 1), 0, 0, 0, crop_prob=0, flip_prob=flip_prob)(sample)
        points, labelled = sample["transformed_keypoints"], sample["keypoints_visible"]
        maps = ContourHeatmap(SIZE).encode(points, labelled, schema)
        return sample["img"], points[0], labelled[0], maps

    (image, points, _, maps), (mirrored, swapped, labelled, mirrored_maps) = view(0), view(1)
    assert mirrored == pytest.approx(image[:, ::-1], abs=3)
    left, right, tip = schema.indices(["Left_arc_2", "Right_arc_2", "Tip"])
    assert swapped[[left, tip]] == pytest.approx(
        points[[right, tip]] * (-1, 1) + (127, 0), abs=0.01
    )
    assert labelled.tolist() == [not name.startswith("ring") for name in schema.names]
    left_arc, right_arc = mirrored_maps["contour_heatmaps"][0], maps["contour_heatmaps"][1]
    assert left_arc == pytest.approx(right_arc[:, ::-1], abs=0.01)
    assert not mirrored_maps["contour_weights"][2].any()
    assert dataset_meta(schema)["flip_indices"][left] == right


def test_flip_test_averages_each_landmark_with_its_partner(schema, head, monkeypatch):
    plain = np.random.default_rng(0).uniform(0, 127, (1, len(schema), 2))
    partners = [own if it is None else it for own, it in enumerate(schema.mirror_indices)]
    in_mirror = (plain[:, partners] + 2) * (-1, 1) + (127, 0)
    votes = (
        Votes(torch.tensor(it), torch.ones(it.shape[:2]), torch.ones(1))
        for it in (plain, in_mirror)
    )
    monkeypatch.setattr(head, "locate", lambda _: next(votes))
    (found,) = head.predict([[torch.zeros(1, 8, 32, 32)]] * 2, [], dict(flip_test=True))
    moved = [[float(not name.startswith("ring"))] * 2 for name in schema.names]
    assert found.keypoints[0] - plain[0] == pytest.approx(np.array(moved))


def test_flips_are_refused_without_pairs(schema, head):
    sideless, flipping = replace(schema, pairs=()), RandomView(SIZE, flip_prob=0.5)
    require_pairs_for_flips([flipping], schema)
    for step, own in ((flipping, sideless), (RandomFlip(), sideless), (RandomFlip(), schema)):
        with pytest.raises(ConfigError, match="would mix up left and right"):
            require_pairs_for_flips([step], own)
    head.test_cfg = dict(flip_test=True)
    require_mirroring_for_flip_test(head, schema, [dict(flip_prob=0.5)])
    with pytest.raises(ConfigError, match="would mix up left and right"):
        require_mirroring_for_flip_test(head, sideless, [dict(type="RandomFlip")])


def test_a_closed_contour_returns_to_its_start_without_a_corner(tmp_path, schema):
    shape = plan_training(tmp_path / "labels.csv").shape
    spans, ring = contour_spans(schema, shape)[2], shape[-8:]
    assert spans[-1, -1] == pytest.approx(ring[0])
    radii = np.linalg.norm(spans.reshape(-1, 2) - ring.mean(axis=0), axis=1)
    assert np.ptp(radii) < 0.02 * radii.mean()
