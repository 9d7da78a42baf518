"""The docs' benchmark tables follow from the docs' commands and the predictions in benchmarks/."""

import json
import re
import runpy
import shlex
import shutil
import sys
from functools import cache
from unittest.mock import Mock

import pytest

import tests.training  # noqa: F401
from cjl_mm.benchmark import Launcher
from cjl_mm.benchmark import _execution as execution
from cjl_mm.benchmark._entry import Cost
from cjl_mm.benchmark._figures import compute_figures
from cjl_mm.benchmark._planner import Planner
from cjl_mm.benchmark._predictions import write_predictions
from cjl_mm.benchmark._report_tables import benchmark_tables
from cjl_mm.datasets import protocols
from tests.helpers import ROOT, needs_real_films

INTERVAL = re.compile(r"\[[-+\d.]+, [-+\d.]+\]")
PAGE = (ROOT / "docs/benchmark.md").read_text("utf-8").replace("\\\n", " ")
COMMANDS = re.findall(r"^python (tools/benchmark.py \w+ --out benchmarks.*)", PAGE, re.M)
OTHER_REFERENCES = set(re.findall(r'`--reference "([^"]+)"`', PAGE))


@pytest.fixture
def tool():
    return runpy.run_path(ROOT / "tools/benchmark.py")


def cells_with_intervals(markdown):
    """(model, cell) for each cell with an interval: the docs may leave out a report's columns."""
    lines = (map(str.strip, line.split("|")) for line in re.findall(r"^\|(.*)", markdown, re.M))
    return {(model, cell) for model, *cells in lines for cell in cells if INTERVAL.search(cell)}


@needs_real_films
def test_every_published_interval_is_in_a_report_made_without_training(
    tool, tmp_path, monkeypatch, capsys
):
    monkeypatch.delattr(Launcher, "_start")
    monkeypatch.setattr(execution, "measure_cost", lambda *_: Cost(1, 1, 1))
    monkeypatch.setattr(execution, "write_report", write_report := Mock())
    for reader in ("read_aariz", "read_isbi"):  # the suites read the same labels dozens of times
        monkeypatch.setattr(protocols, reader, cache(getattr(protocols, reader)))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "benchmarks", "benchmarks", ignore=shutil.ignore_patterns("*.pth"))
    reported = set()
    for command in COMMANDS:
        monkeypatch.setattr(sys, "argv", shlex.split(command))
        status = tool["run"](tool["parse_args"]())
        if "other films" in (errors := capsys.readouterr().err):
            pytest.skip("CJL_DATA holds other films than those behind our figures")
        assert status == 0, errors

        _, _, entries, own_reference, _ = write_report.call_args.args
        for reference in {own_reference} | (OTHER_REFERENCES & {each.name for each in entries}):
            for table in benchmark_tables(entries, compute_figures(entries, reference), reference):
                reported |= cells_with_intervals(table.markdown())
    published = cells_with_intervals(PAGE)
    assert published
    assert published - reported == set()


def test_the_upgrade_flags_restore_the_settings_of_released_runs(tool, tmp_path, monkeypatch):
    (flags,) = re.findall(r"^\| CJL at a rate of 0.002 \| `(.*)` \|", PAGE, re.M)
    monkeypatch.setattr(sys, "argv", ["benchmark.py", "compact", "--out", "old", *flags.split()])
    suite = tool["suite_with_flags"](tool["parse_args"]())
    trials = {
        (row.trial_epochs or suite.trial_epochs, *row.learning_rates)
        for row in suite.rows
        if row.learning_rates
    }
    assert trials == {(2, 5e-4, 2e-3, 6e-3, 2e-2)}

    run = Planner(suite, suite.protocol, tmp_path, launcher=None).run(suite.row("CJL"), seed=0)
    write_predictions(path := tmp_path / "predictions.json", [], run.cfg)
    released = "469f82910f2c910b8d6514596928316d6342b2077aff647c5822402a781506fb"
    assert json.loads(path.read_text())["settings"] == released
