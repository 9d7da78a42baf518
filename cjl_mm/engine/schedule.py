"""Fit a warm-up that is given in steps to a run that has few."""

from mmengine.optim import LinearParamScheduler
from mmengine.runner import Runner

_LONGEST_SHARE, _SHORTENED_SHARE = 1 / 3, 1 / 10  # of the run
_OPEN_END = 10**9  # MMEngine's default


def shorten_warm_up(runner: Runner) -> None:
    """Cut a warm-up of over a third of the run to a tenth, or the full rate would never come."""
    if runner.iter or not isinstance(runner.param_schedulers, list):
        return
    steps = max(round(_SHORTENED_SHARE * runner.max_iters), 2)
    for scheduler in runner.param_schedulers:
        if _is_warm_up(scheduler) and scheduler.end > max(_LONGEST_SHARE * runner.max_iters, steps):
            runner.logger.info(
                f"The run has only {runner.max_iters} steps, so its warm-up takes {steps} "
                f"and not {scheduler.end}."
            )
            scheduler.end, scheduler.total_iters = steps, steps - 1


def _is_warm_up(scheduler: object) -> bool:
    return (
        isinstance(scheduler, LinearParamScheduler)
        and not scheduler.by_epoch
        and scheduler.begin == 0
        and scheduler.end < _OPEN_END
        and scheduler.start_factor < scheduler.end_factor
    )
