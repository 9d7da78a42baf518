"""The predictions in benchmarks/ give their reports without any training."""

import runpy
import shutil
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest

import tests.training  # noqa: F401
from cjl_mm.benchmark import Launcher, execution, load_suite, run_benchmark
from cjl_mm.datasets import protocols
from cjl_mm.io import default_data_root
from cjl_mm.scoring import flatten, score
from tests.helpers import ROOT, needs_real_films

pytestmark = [needs_real_films, pytest.mark.slow]


@pytest.fixture
def entries_of(tmp_path, monkeypatch):
    monkeypatch.delattr(Launcher, "_start")
    monkeypatch.setattr(execution, "measure_cost", Mock())
    monkeypatch.setattr(execution, "write_report", write_report := Mock())
    for reader in ("read_aariz", "read_isbi"):  # the suites read the same labels dozens of times
        monkeypatch.setattr(protocols, reader, cache(getattr(protocols, reader)))

    def entries_of(suite):
        shutil.copytree(ROOT / "benchmarks/runs", tmp_path / "runs")
        assert run_benchmark(suite, tmp_path, Launcher(amp=True)) == []
        return {entry.name: entry for entry in write_report.call_args.args[2]}

    return entries_of


def error(entry, group):
    by_seed = (score(entry.films(group, seed), entry.schema) for seed in entry.films_by_seed)
    return np.mean([flatten(scores)["normalised/MRE"] for scores in by_seed])


@pytest.mark.parametrize("name", ["compact_short", "contours", "compact_settings"])
def test_every_row_of_a_stored_suite_is_reported(entries_of, name):
    entries = entries_of(suite := load_suite(name))
    assert list(entries) == [row.name for row in suite.rows]
    if name == "compact_short":
        assert error(entries["CJL"], "target") == pytest.approx(1.39, abs=0.005)
    if name == "compact_settings":  # the suites have the better width of each pair
        errors = [entry.validation_error for entry in entries.values()]
        assert np.all(np.less(errors[::2], errors[1::2]))


def test_the_stored_predictions_of_the_planned_models_give_the_readmes_figures():
    figures = runpy.run_path(ROOT / "benchmarks/planned.py")["figures"]
    found = figures(default_data_root(), ROOT / "benchmarks/planned")
    readme = (ROOT / "README.md").read_text("utf-8")
    for name in ("ISBI Test1, mm", "ISBI Test2, mm", "wings, px"):
        assert f"| {found[name]:.2f} {name[-2:]} |" in readme
    assert f"| {found['chest, squared error']:.0f} |" in readme
