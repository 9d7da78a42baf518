"""Start a command on several processes, on this node or on one of several."""

import logging
import os
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cjl_mm.cli.failure import ERRORS_VARIABLE
from cjl_mm.exceptions import TrainingError


def run_on_processes(command: Sequence[str], processes: int) -> int:
    """Run a command of ``cjl`` under torchrun, and return its exit status."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # torchrun and MMEngine would leave each process one thread, however many cores there are.
    threads = os.environ.setdefault("OMP_NUM_THREADS", str(max((cores or 1) // processes, 1)))
    os.environ.setdefault("MKL_NUM_THREADS", threads)
    # Spinning threads slow training severalfold as soon as another program wants a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

    from torch.distributed import run as torchrun
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    from cjl_mm.compat.gpus import require_a_gpu_each, usable_gpus

    require_a_gpu_each(processes)
    if not usable_gpus():
        print("torch sees no GPU, so this runs on the CPU.", file=sys.stderr)
    flags = [*_rendezvous(), f"--nproc-per-node={processes}", "--module", "--"]
    # torchrun would add its own lines to an error that says it all.
    logging.getLogger("torch.distributed.elastic").setLevel(logging.CRITICAL)
    try:
        with _printing_each_error_once():
            torchrun.run(torchrun.parse_args([*flags, "cjl_mm", *command, "--launcher", "pytorch"]))
    except ChildFailedError as error:
        rank, failure = error.get_first_failure()
        if failure.exitcode < 0:  # a process that is killed cannot say why
            raise TrainingError(
                f"process {rank} was ended by {failure.signal_name()}; "
                "if memory ran out, start fewer processes or lower the batch size"
            ) from error
        return 1
    return 0


@contextmanager
def _printing_each_error_once() -> Iterator[None]:
    """Print each distinct error once, since the processes usually all fail in the same way."""
    with TemporaryDirectory() as folder:
        os.environ[ERRORS_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[ERRORS_VARIABLE]
            for error in sorted(
                {file.read_text("utf-8") for file in Path(folder).iterdir()} - {""}
            ):
                print(f"error: {error}", file=sys.stderr)


def _rendezvous() -> list[str]:
    """Return torchrun's flags for the variables that MMPose's launchers read."""
    nodes = os.environ.get("NNODES", "1")
    port = os.environ.get("PORT") or (_free_port() if nodes == "1" else 29500)
    return [
        f"--nnodes={nodes}",
        f"--node-rank={os.environ.get('NODE_RANK', 0)}",
        f"--master-addr={os.environ.get('MASTER_ADDR', '127.0.0.1')}",
        f"--master-port={port}",
    ]


def _free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
