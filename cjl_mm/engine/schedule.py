"""Fit the schedule of learning rates to a run that is short, or that resumes."""

import warnings
from typing import Any

from mmengine.optim import LinearParamScheduler, OptimWrapper
from mmengine.runner import Runner

_LONGEST_SHARE, _SHORTENED_SHARE = 1 / 3, 1 / 10  # of the run
_OPEN_END = 10**9  # MMEngine's default


def continue_schedule(runner: Runner, checkpoint: dict[str, Any]) -> None:
    """Let a run that resumes follow its config's schedule, from the checkpoint's step on.

    MMEngine would restore the schedule of the checkpoint, and so ignore more epochs or new
    milestones. Here the new schedulers catch up, and the checkpoint takes over their rates.
    """
    wrapper, schedulers = runner.optim_wrapper, runner.param_schedulers or []
    if not (isinstance(wrapper, OptimWrapper) and isinstance(schedulers, list)):
        return
    # A scheduler that follows the validation error cannot be replayed.
    if "optimizer" not in checkpoint or any(getattr(it, "need_val_args", 0) for it in schedulers):
        return
    shorten_warm_up(runner)
    steps, epochs = checkpoint["meta"]["iter"], checkpoint["meta"]["epoch"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the optimiser has not stepped
        for step in range(1, steps + 1):
            ends_an_epoch = step * epochs // steps > (step - 1) * epochs // steps
            for scheduler in sorted(schedulers, key=lambda it: it.by_epoch):
                if ends_an_epoch or not scheduler.by_epoch:
                    scheduler.step()
    current = wrapper.state_dict()
    for key in {"param_groups", "base_param_settings"} & current.keys():
        checkpoint["optimizer"][key] = current[key]
    checkpoint.pop("param_schedulers", None)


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
