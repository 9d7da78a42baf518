"""Measure what a command costs."""

import subprocess
import sys
import time
from typing import NamedTuple

# A small process of its own starts the command, because a child's peak counts its parent's memory.
_STARTER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"
)


class Usage(NamedTuple):
    """The wall time, the CPU time and the peak memory of a command."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def usage_of(*command: object) -> Usage:
    """Run a command to its end, and return what it cost."""
    start = time.perf_counter()
    report = subprocess.check_output([sys.executable, "-c", _STARTER, *map(str, command)])
    cpu_seconds, kibibytes = map(float, report.split())
    return Usage(time.perf_counter() - start, cpu_seconds, kibibytes * 1024 / 1e6)
