"""The docs' benchmark tables follow from the docs' commands and the predictions in benchmarks/."""

import re
import runpy
import shlex
import shutil
import sys
from unittest.mock import Mock

import pytest

import tests.training  # noqa: F401
from cjl_mm.engine.benchmark import launcher, runner
from cjl_mm.reporting.benchmark.entry import Cost
from cjl_mm.reporting.benchmark.figures import compute_figures
from cjl_mm.reporting.benchmark.tables import benchmark_tables
from tests.helpers import ROOT, needs_real_films

INTERVAL = re.compile(r"\[[-+\d.]+, [-+\d.]+\]")
PAGE = (ROOT / "docs/benchmark.md").read_text("utf-8").replace("\\\n", " ")
COMMANDS = re.findall(r"^python (tools/benchmark.py \w+ --out benchmarks.*)", PAGE, re.M)
OTHER_REFERENCES = set(re.findall(r'`--reference "([^"]+)"`', PAGE))


def cells_with_intervals(markdown):
    """(model, cell) for each cell with an interval: the docs may leave out a report's columns."""
    lines = (map(str.strip, line.split("|")) for line in re.findall(r"^\|(.*)", markdown, re.M))
    return {(model, cell) for model, *cells in lines for cell in cells if INTERVAL.search(cell)}


@needs_real_films
def test_every_published_interval_is_in_a_report_made_without_training(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(launcher, "Launcher", lambda *_: None)
    monkeypatch.setattr(runner, "measure_cost", lambda *_: Cost(1, 1, 1))
    monkeypatch.setattr(runner, "write_report", write_report := Mock())
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "benchmarks", "benchmarks", ignore=shutil.ignore_patterns("*.pth"))
    tool = runpy.run_path(ROOT / "tools/benchmark.py")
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
