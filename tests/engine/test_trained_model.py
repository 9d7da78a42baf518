"""A checkpoint knows its model, and a config that describes another is refused."""

import json

import numpy as np
import pytest
import torch

from cjl_mm.engine import config_of, follow_checkpoint, launch, load_config, score_ensemble
from cjl_mm.engine.checkpoints import CONFIG, read_meta
from cjl_mm.exceptions import ModelError
from cjl_mm.export import export
from cjl_mm.io import read_comparisons, read_label_file
from tests.helpers import DEMO, ISBI19, ROOT, cjl
from tests.training import short_config

pytestmark = pytest.mark.slow

ONE_FILM = {"test_dataloader.dataset.num_films": 1}


@pytest.fixture
def score(tmp_path, demo_checkpoint):
    def score(checkpoint=demo_checkpoint, **options):
        return launch.test(short_config(tmp_path, **ONE_FILM, **options), checkpoint)["MRE"]

    return score


@pytest.fixture
def edited(tmp_path, demo_checkpoint):
    def edited(change):
        change(checkpoint := torch.load(demo_checkpoint))
        torch.save(checkpoint, tmp_path / "edited.pth")
        return tmp_path / "edited.pth"

    return edited


@pytest.fixture
def swapped_schema(tmp_path):
    stored = ISBI19.to_dict()
    stored["landmarks"] = [*stored["landmarks"][1::-1], *stored["landmarks"][2:]]
    (path := tmp_path / "swapped.json").write_text(json.dumps(stored))
    return str(path)


def test_a_checkpoint_is_tested_without_its_config(tmp_path, demo_checkpoint):
    assert cjl("test", demo_checkpoint, "--work-dir", tmp_path, "--out", tmp_path / "a.json") == 0
    expected = launch.test(short_config(tmp_path), demo_checkpoint)
    assert json.loads((tmp_path / "a.json").read_text()) == expected


def test_a_checkpoint_needs_no_schema_file(tmp_path, swapped_schema):
    launch.train(short_config(tmp_path, schema=swapped_schema), validate=False)
    (tmp_path / "swapped.json").unlink()
    assert cjl("test", tmp_path / "epoch_1.pth", "--work-dir", tmp_path) == 0


def test_the_config_of_an_earlier_checkpoint_is_read_from_its_text(demo_checkpoint, edited):
    earlier = edited(lambda checkpoint: checkpoint["meta"].pop(CONFIG))
    assert read_meta(earlier)[CONFIG] == read_meta(demo_checkpoint)[CONFIG]


def test_a_checkpoint_cannot_name_code_to_run(tmp_path, edited):
    def as_text(checkpoint):
        del checkpoint["meta"][CONFIG]
        checkpoint["meta"]["cfg"] = f"model = __import__('os').mkdir({str(tmp_path / 'ran')!r})"

    def as_a_type(checkpoint):
        checkpoint["meta"][CONFIG]["model"] = dict(type="os.mkdir", path=str(tmp_path / "ran"))

    for change, cause in ((as_text, "give a config too"), (as_a_type, "not a registered name")):
        with pytest.raises(ModelError, match=cause):
            config_of(edited(change))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model.head.dilations": [2]}, r"model\.head\.dilations=\[1\] where the config has \[2\]"),
        ({"model.neck.num_rounds": 1}, r"does not fit neck\.rounds\.1"),
        ({"model.head.loss_heatmap.type": "LogisticHeatmapLoss"}, "type=SoftmaxHeatmapLoss"),
    ],
)
def test_a_config_of_another_model_is_refused(tmp_path, score, demo_checkpoint, options, cause):
    with pytest.raises(ModelError, match=cause):
        score(**options)
    with pytest.raises(ModelError, match=cause):
        export(short_config(**options), demo_checkpoint, tmp_path / "model", calibrate=False)
    with pytest.raises(ModelError, match=cause):
        launch.train(short_config(tmp_path, **options), resume=str(demo_checkpoint))


def test_landmarks_in_another_order_are_refused(tmp_path, score, demo_checkpoint, swapped_schema):
    with pytest.raises(ModelError, match=r"learned S where the schema \w+ has N"):
        score(schema=swapped_schema)
    with pytest.raises(ModelError, match="learned S where"):
        export(short_config(schema=swapped_schema), demo_checkpoint, tmp_path / "model")


def test_a_missing_running_mean_is_refused(score, edited):
    def drop(checkpoint):
        state = checkpoint["state_dict"]
        del state[next(name for name in state if name.endswith("running_mean"))]

    with pytest.raises(ModelError, match=r"does not fit .*running_mean"):
        score(edited(drop))


def test_a_config_may_differ_in_what_leaves_the_points_alone(score):
    another_loss = dict(_delete_=True, type="OffsetL1Loss")
    assert score(**{"model.head.loss_offset": another_loss, "model.neck.num_rounds": 3}) == score()


@pytest.mark.parametrize(
    ("trained_with", "kept"),
    [({}, False), (dict(context_side=None), False), (dict(context_side=0.9), True)],
)
def test_wide_patches_are_kept_only_for_a_refiner_that_learned_them(trained_with, kept):
    cfg = load_config(ROOT / "configs/cjl_fast.py", {"refinement.context_side": 0.95})
    follow_checkpoint(cfg, {CONFIG: dict(model=dict(refinement=dict(**trained_with, passes=1)))})
    assert ("context_side" in cfg.model.refinement) == kept


def test_several_checkpoints_give_the_mean_of_their_points(tmp_path, demo_checkpoint, edited):
    def shifted(checkpoint):
        checkpoint["state_dict"]["head.to_offsets.bias"] += 0.1

    def points(*checkpoints, flags=()):
        table = tmp_path / "points.csv"
        options = "--work-dir", tmp_path, "--cfg-options", "test_dataloader.dataset.num_films=2"
        assert cjl("test", DEMO, *checkpoints, "--csv", table, *flags, *options) == 0
        return np.array([film.points(ISBI19) for film in read_label_file(table, ISBI19)])

    one, other = points(demo_checkpoint), points(second := edited(shifted))
    assert abs(one - other).mean() > 1
    assert points(demo_checkpoint, second) == pytest.approx((one + other) / 2, abs=0.011)


def test_tta_maps_each_view_back_to_the_film(tmp_path):
    def points(tta):
        cfg = load_config(ROOT / "configs/cjl_fast.py", work_dir=tmp_path)
        own = dict(type="AtlasDataset", num_films=1, schema="aariz29", test_mode=True)
        cfg.test_dataloader.dataset = dict(own, pipeline=cfg.test_pipeline)
        cfg.test_evaluator.films_file = str(tmp_path / "films.json")
        score_ensemble([(cfg, "cjl://fast")], tta)
        return read_comparisons(tmp_path / "films.json")[0][0].predicted

    assert 0 < abs(points(tta=True) - points(tta=False)).mean() < 1  # a quarter of a millimetre
