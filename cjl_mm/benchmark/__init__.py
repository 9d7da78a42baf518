"""Train and test a suite of configs under one protocol and budget, and report on them."""

import cjl_mm.compat  # noqa: F401
from cjl_mm.benchmark._execution import run_benchmark
from cjl_mm.benchmark._learning_check import check_row
from cjl_mm.benchmark._subprocesses import Launcher
from cjl_mm.benchmark._suite import Row, Suite, load_suite

__all__ = ["Launcher", "Row", "Suite", "check_row", "load_suite", "run_benchmark"]
