"""The docs' benchmark tables follow from today's configs and the predictions in benchmarks/."""

import re
import shutil
from dataclasses import replace
from unittest.mock import Mock

import pytest

import tests.training  # noqa: F401
from cjl_mm.engine.benchmark import runner
from cjl_mm.engine.benchmark.suite import load_suite, slug
from cjl_mm.reporting.benchmark.entry import Cost
from cjl_mm.reporting.benchmark.figures import compute_figures
from cjl_mm.reporting.benchmark.tables import benchmark_tables
from tests.helpers import ROOT, needs_real_films

INTERVAL = re.compile(r"\[[-+\d.]+, [-+\d.]+\]")


def stored_rows(suite):
    for row in suite.rows:
        folder = ROOT / "benchmarks/runs" / slug(suite.protocol) / slug(row.name)
        found = sorted(folder.glob(f"seed-*/{suite.split}-predictions.json"))
        if seeds := [int(path.parent.name.removeprefix("seed-")) for path in found]:
            yield replace(row, seeds=seeds)


def cells_with_intervals(markdown):
    """(model, cell) for each cell with an interval: the docs may leave out a report's columns."""
    lines = (map(str.strip, line.split("|")) for line in re.findall(r"^\|(.*)", markdown, re.M))
    return {(model, cell) for model, *cells in lines for cell in cells if INTERVAL.search(cell)}


@needs_real_films
def test_every_published_interval_is_in_a_report_made_without_training(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "measure_cost", lambda *_: Cost(1, 1, 1))
    monkeypatch.setattr(runner, "write_report", write_report := Mock())
    out = shutil.copytree(
        ROOT / "benchmarks", tmp_path / "out", ignore=shutil.ignore_patterns("*.pth", "*.png")
    )
    suite = load_suite("compact")
    suite = replace(suite, rows=list(stored_rows(suite)))
    failures = runner.run_benchmark(suite, out, launcher=None)
    if any("other films" in failure for failure in failures):
        pytest.skip("CJL_DATA holds other films than those behind our figures")
    assert not failures

    entries, reported = write_report.call_args.args[2], set()
    for reference in ("CJL", "JAM, no contours"):
        for table in benchmark_tables(entries, compute_figures(entries, reference), reference):
            reported |= cells_with_intervals(table.markdown())
    published = cells_with_intervals((ROOT / "docs/benchmark.md").read_text("utf-8"))
    assert published
    assert published - reported == set()
