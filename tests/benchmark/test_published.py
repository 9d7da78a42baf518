"""The predictions in benchmarks/ give their reports without any training."""

import shutil
from dataclasses import replace
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest

import tests.training  # noqa: F401
from cjl_mm.benchmark import Launcher, execution, load_suite, run_benchmark
from cjl_mm.datasets import protocols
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

    def entries_of(suite, folder):
        shutil.copytree(ROOT / folder / "runs", tmp_path / "runs")
        assert run_benchmark(suite, tmp_path, Launcher()) == []
        return {entry.name: entry for entry in write_report.call_args.args[2]}

    return entries_of


def error(entry, group, figure="normalised/MRE"):
    by_seed = (score(entry.films(group, seed), entry.schema) for seed in entry.films_by_seed)
    return np.mean([flatten(scores)[figure] for scores in by_seed])


@pytest.mark.parametrize("name", ["compact", "contours", "compact_settings"])
def test_every_row_of_a_stored_suite_is_reported(entries_of, name):
    suite = load_suite(ROOT / f"benchmarks/suites/{name}.py")
    entries = entries_of(suite, "benchmarks")
    assert list(entries) == [row.name for row in suite.rows]
    if name == "compact":
        assert error(entries["CJL"], "target") == pytest.approx(1.59, abs=0.005)
        assert error(entries["HRNet-W18 + SR head"], "target") == pytest.approx(1.42, abs=0.005)


def test_the_runs_on_isbi_are_reported(entries_of):
    suite = load_suite(ROOT / "benchmarks/suites/compact.py")
    rows = [replace(suite.row(name), seeds=()) for name in ("CJL", "CJL + second stage")]
    suite = replace(suite, rows=rows, protocol="isbi2015", epochs=30)
    first, second = entries_of(suite, "benchmarks/isbi2015").values()
    assert error(second, "ISBI Test1", "MRE") < error(first, "ISBI Test1", "MRE") < 2
