import json
import runpy
import shutil

import numpy as np
import pytest
from mmengine.dataset import pseudo_collate

from cjl_mm import Result, Schema, load_schema, read_labels
from cjl_mm.anatomy import Landmark
from cjl_mm.datasets import select_films
from cjl_mm.engine import load_config
from cjl_mm.engine.configs import parts
from cjl_mm.io import default_data_root
from cjl_mm.planning import plan_training
from cjl_mm.planning.shape import find_contours, find_pairs
from tests.helpers import ROOT, cjl, needs_real_films, rows, write_labelled_warps
from tests.made_up_sets import write_set
from tests.planning.options import quickly
from tests.toy_anatomy import SIDES, write_toys
from tests.training import DATASETS, MODELS


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def splits_of(protocol):
    return {
        role: {film.path.name for film in select_films(None, protocol, role)[0]}
        for role in ("train", "val", "test")
    }


def test_contours_pairs_and_splits_are_found_and_explained(tmp_path, capsys):
    assert cjl("init", write_toys(tmp_path / "toys", 20), "--out", "plan") == 0
    schema = load_schema("plan/schema.json")
    assert {it.name: it.closed for it in schema.contours} == dict(
        Left_arc=False, Right_arc=False, ring=True
    )
    arcs = [(f"Right_arc_{n}", f"Left_arc_{n}") for n in range(1, 6)]
    assert list(schema.pairs) == [*arcs, ("Tip", "Tip")]
    assert list(map(len, splits_of("plan/protocol.json").values())) == [14, 3, 3]
    assert "no flips, as 8 landmarks have no partner" in capsys.readouterr().out
    assert (tmp_path / "plan/mean_shape.png").is_file()


def test_a_symmetric_anatomy_is_flipped(tmp_path):
    assert cjl("init", write_toys(tmp_path / "toys", 5, SIDES), "--out", "plan") == 0
    steps = parts(load_config("plan/config.py").train_dataloader)
    assert [step.flip_prob for step in steps if step.get("type") == "RandomView"] == [0.5]


@pytest.mark.parametrize(
    "names",
    [
        *[("left_eye", "right_eye"), ("L1", "R1"), ("hipL", "hipR"), ("LeftKnee", "RightKnee")],
        *[("leftWingTip", "rightWingTip"), ("L1_left", "L1_right"), ("leftear", "rightear")],
        *[("Fuß_links", "Fuß_rechts")],
    ],
)
def test_sides_are_paired_however_they_are_spelled(names):
    shape = np.array([(80, 10), (20, 10), (50, 90.0)])
    assert find_pairs([*names, "Rib"], shape) == [names[::-1], ("Rib", "Rib")]


def test_names_alone_make_neither_a_pair_nor_a_contour():
    zigzag = np.array([(0, 0), (50, 5), (0, 10), (50, 15), (0, 20.0)])
    assert list(find_contours([f"p{n}" for n in range(5)], zigzag)) == []
    assert find_pairs(["L_a", "R_a"], np.array([(80, 10), (20, 70.0)])) == []


def test_a_second_call_changes_nothing_and_overwrites_no_edit(tmp_path, capsys):
    labels = write_toys(tmp_path / "toys", 8)
    assert cjl("init", labels, "--out", "plan") == cjl("init", labels, "--out", "plan") == 0
    table = tmp_path / "plan/splits.csv"
    first = next(row["image"] for row in rows(table) if row["split"] == "train")
    table.write_text(edited := table.read_text().replace(f"{first},train", f"{first},Test"))
    assert cjl("init", labels, "--out", "plan") == 1
    assert "splits.csv: differs" in capsys.readouterr().err
    assert table.read_text() == edited
    assert first in splits_of("plan/protocol.json")["test"]


def test_copies_of_a_film_share_a_split(tmp_path):
    labels = write_toys(tmp_path / "toys", 6)
    header, *lines = labels.read_text().splitlines()
    for line in lines:
        shutil.copy(labels.parent / line[:8], labels.parent / f"copy-{line[:8]}")
    labels.write_text("\n".join([header, *lines, *(f"copy-{line}" for line in lines)]))
    by_name = {film.path.name: film.split for film in plan_training(labels).films}
    assert all(by_name[line[:8]] == by_name[f"copy-{line[:8]}"] for line in lines)


def test_cephalometric_labels_get_their_built_in_schema(tmp_path):
    assert cjl("init", write_labelled_warps(tmp_path / "own", range(4)), "--out", "plan") == 0
    assert load_schema("plan/schema.json") == load_schema("isbi19")


def test_too_few_films_are_refused(tmp_path, capsys):
    assert cjl("init", write_toys(tmp_path / "toys", 2), "--out", "plan") == 1
    assert "too few different films" in capsys.readouterr().err


def test_labels_of_another_schema_are_not_trained_on(tmp_path, capsys):
    cjl("init", write_toys(tmp_path / "toys", 4), "--out", "plan")
    assert cjl("train", "cjl_compact", "--cfg-options", "protocol=plan/protocol.json") == 1
    assert "has a landmark of the schema isbi19; set `schema`" in capsys.readouterr().err


@pytest.mark.slow
def test_from_labels_to_scored_predictions_without_editing_a_file(tmp_path, monkeypatch):
    labels = write_toys(tmp_path / "labelled_films", 14)
    briefly = {"train_cfg.max_epochs": 30, "train_cfg.val_interval": 5, "input_size": (128, 128)}
    monkeypatch.setattr(
        "cjl_mm.engine.load_config", lambda path: load_config(path, quickly(path) | briefly)
    )
    assert runpy.run_path(ROOT / "examples/train_from_python.py")["result"].points.shape == (19, 2)
    errors = [row["pixels/MRE"] for row in rows(tmp_path / "project/run/curve.csv")]
    first, *_, last = map(float, filter(None, errors))
    assert last < 1.5 < first  # the toys lie about 3 px from their mean shape
    assert cjl("predict", labels.parent, "--model", "project/model", "--out", "results") == 0
    result = Result.load("results/toy0.json")
    assert (result.model.split("-")[0], result.warnings) == ("labelled_films", ())
    assert cjl("evaluate", "--predictions", "results", "--labels", labels, "--json", "a.json") == 0
    assert json.loads((tmp_path / "a.json").read_text())["pixels/MRE"] > 0
    assert cjl("report", "results", "--out", "reports", "--formats", "json") == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    ["cjl_two_stage", "cjl_vitb_vgg19", "baselines/compact/simple_baseline", "zoo/rtmpose_t"],
)
def test_any_built_in_config_can_be_the_base(tmp_path, model):
    write_set(tmp_path / "films", 0, landmarks=3, size=(260, 70), films=4, named=True, pairs=True)
    assert cjl("init", "films", "--out", "plan", "--model", model) == 0
    assert "flips=True" in (tmp_path / "plan/config.py").read_text()
    cfg = load_config("plan/config.py", {"input_size": (64, 32)})
    assert not cfg.model.get("first_stage", {}).get("init_cfg")
    batch = pseudo_collate([DATASETS.build(cfg.train_dataloader.dataset)[0]] * 2)
    network = MODELS.build(cfg.model)
    losses = network(**network.data_preprocessor(batch, True), mode="loss")
    assert all(losses[name].isfinite() for name in losses if "loss" in name)


def test_yolos_names_and_pairs_are_taken_but_numbers_still_serve(tmp_path):
    fixed = dict(label_format="yolo", landmarks=3, named=True, pairs=False)
    made = write_set(tmp_path / "films", 0, **fixed)
    with (tmp_path / "films/data.yaml").open("a") as file:
        file.write("flip_idx: [1, 0, 2]")
    plan, (one, other, middle) = plan_training(tmp_path / "films"), made.names
    assert (plan.schema.pairs, plan.flips) == (((one, other), (middle, middle)), True)
    numbered = Schema("earlier", tuple(map(Landmark, "123")))
    assert [*read_labels(tmp_path / "films", numbered)[0].landmarks] == ["1", "2", "3"]


def test_tps_curves_become_contours_and_films_may_lie_elsewhere(tmp_path):
    write_set(tmp_path / "photos", 0, label_format="tps", landmarks=2, gaps=False)
    table, records = tmp_path / "photos/all.tps", []
    for index, record in enumerate(table.read_text().split("IMAGE=")[:-1]):
        rows = (f"{x} 20" for x in np.linspace(10, 50, 9 if index == 2 else 5))
        records.append(f"{record}CURVES=1\nPOINTS={9 if index == 2 else 5}\n" + "\n".join(rows))
    last = table.read_text().rpartition("IMAGE=")[2]
    (labels := tmp_path / "all.tps").write_text("\nIMAGE=".join([*records, last]))
    plan = plan_training(labels, tmp_path / "photos")
    (curve,) = plan.schema.contours
    assert (plan.schema.names[:2], len(curve.landmarks), curve.closed) == (["1", "2"], 5, False)
    assert {film.landmarks["curve1_2"][0] for film in plan.films} == {20}


@needs_real_films
def test_the_chest_has_five_closed_outlines():
    schema = plan_training(default_data_root() / "chest").schema
    assert [(len(it.landmarks), it.closed) for it in schema.contours] == [
        (count, True) for count in (44, 50, 26, 23, 23)
    ]
    clavicles = {(f"R_clavicle_{n:02}", f"L_clavicle_{n:02}") for n in range(1, 24)}
    assert clavicles <= set(schema.pairs)
    assert schema.mirror_indices[schema.index("R_lung_40")] is None
