"""torchrun, after one check of the GPUs, and without its traceback when a process fails."""

import sys

from torch.distributed import run as torchrun
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

from cjl_mm.cli.failure import run_reporting_errors
from cjl_mm.compat.gpus import require_a_gpu_each, usable_gpus
from cjl_mm.exceptions import TrainingError


def run() -> int:
    args = torchrun.parse_args(sys.argv[1:])
    require_a_gpu_each(int(args.nproc_per_node))
    if not usable_gpus():
        print("torch sees no GPU, so this runs on the CPU.", file=sys.stderr)
    try:
        torchrun.run(args)
    except ChildFailedError as error:
        rank, failure = error.get_first_failure()
        if failure.exitcode < 0:  # a process that is killed cannot say why
            raise TrainingError(
                f"process {rank} was ended by {failure.signal_name()}; "
                "if memory ran out, start fewer processes or lower the batch size"
            ) from error
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(run_reporting_errors(run, debug="--debug" in sys.argv))
