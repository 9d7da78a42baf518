"""Train and test a suite of configs under one protocol and budget, and report on them."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.benchmark.execution import dry_run, run_benchmark
from cjl_mm.benchmark.runs import Launcher
from cjl_mm.benchmark.suite import Row, Suite, load_suite

__all__ = ["Launcher", "Row", "Suite", "dry_run", "load_suite", "run_benchmark"]
