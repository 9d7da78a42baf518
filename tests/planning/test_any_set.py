"""From a stranger's labelled folder to predictions. CJL_WALKS=N walks the whole way N times."""

import json
import os
import shutil

import numpy as np
import pytest

import tests.training  # noqa: F401
from cjl_mm import Result, load_schema
from cjl_mm.datasets import select_films
from tests.helpers import cfg_options, cjl, rows
from tests.made_up_sets import write_set
from tests.planning.options import quickly

WALKS = int(os.environ.get("CJL_WALKS", 0))
# One landmark has no contours and no radius, and films of this size get two stages.
IN_CI = {7: dict(landmarks=1, patients=True, size=(400, 300), films=9)}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")


@pytest.mark.parametrize("seed", range(max(12, 10 * WALKS)))
def test_a_correct_set_is_planned_as_it_was_made_and_without_a_doubt(
    tmp_path, seed, capsys, caplog
):
    made = write_set(folder := tmp_path / "study/films", seed)
    assert cjl("init", "films", "--out", "plan") == cjl("data", "check", "films") == 0, made
    # As many numbered points as a skull has get a hint, in case they are a skull's out of order.
    doubts = [it for it in caplog.messages if "numbered points form no skull" not in it]
    assert (capsys.readouterr().err, doubts) == ("", [])
    schema = load_schema("plan/schema.json")
    assert sorted(schema.names) == sorted(made.names)
    assert sum(one != other for one, other in schema.pairs) == made.pairs
    assert ("rim" in [contour.name for contour in schema.contours]) == made.has_contour

    splits = [select_films(None, "plan/protocol.json", it)[0] for it in ("train", "val", "test")]
    films = {
        film.path.resolve().relative_to(folder).as_posix(): film
        for split in splits
        for film in split
    }
    assert films.keys() == made.points.keys()
    for name, film in films.items():
        points = film.points(schema)[schema.indices(made.names)]
        np.testing.assert_allclose(points, made.points[name], atol=0.01)
        assert film.spacing_mm == (made.spacing and (made.spacing, made.spacing))
        assert film.patient == made.patients.get(name, "")
    patients = [{film.patient for film in split} - {""} for split in splits]
    assert sum(map(len, patients)) == len(set(made.patients.values()))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(WALKS) or IN_CI)
def test_a_set_trains_resumes_moves_and_exports(tmp_path, monkeypatch, seed):
    made = write_set(tmp_path / "study/films", seed, **({} if WALKS else IN_CI[seed]))
    assert cjl("init", "films", "--out", "plan") == 0
    assert cjl("train", "plan/config.py", *cfg_options(quickly("plan/config.py"))) == 0

    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(shutil.move(tmp_path / "study", tmp_path / "moved"))
    longer = "--cfg-options", "train_cfg.max_epochs=2"
    assert cjl("train", "plan/run/epoch_1.pth", "--resume", *longer) == 0
    assert [row["epoch"] for row in rows(tmp_path / "moved/plan/run/curve.csv")] == ["1", "2"]
    assert cjl("test", "plan/run/epoch_2.pth", "--out", "metrics.json") == 0
    metrics = json.loads((tmp_path / "moved/metrics.json").read_text())
    assert 0 < metrics["MRE" if made.spacing else "pixels/MRE"] < max(made.size)
    assert cjl("export", "plan/run/epoch_2.pth", "--out", "model") == 0

    assert (
        cjl("predict", "films", "--model", "model", "--out", "results", "--formats", "json,png")
        == 0
    )
    results = [
        Result.load(path)
        for path in (tmp_path / "moved/results").rglob("*.json")
        if ".cjl" not in path.parts
    ]
    assert len(results) == len(made.points)
    assert sorted(it.name for it in results[0].landmarks) == sorted(made.names)
    assert results[0].model.startswith("films-")
