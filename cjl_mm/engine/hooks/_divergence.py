"""Notice that training has diverged, before its checkpoints replace the good ones."""

from typing import NoReturn

from mmengine.optim import AmpOptimWrapper
from mmengine.runner import Runner
from torch import Tensor

from cjl_mm.exceptions import TrainingError

# In fp16 a step can overflow. The loss scaler skips it, and training usually recovers.
_OVERFLOWS_IN_A_ROW = 20


class DivergenceGuard:
    """Raise a ``TrainingError`` once the loss or the weights are NaN or infinite."""

    def __init__(self) -> None:
        self._bad_steps = 0

    def check_loss(self, runner: Runner, loss: Tensor) -> None:
        """Check one step's loss, allowing for the overflows of fp16."""
        self._bad_steps = 0 if loss.isfinite().all() else self._bad_steps + 1
        skips_steps = isinstance(runner.optim_wrapper, AmpOptimWrapper)
        if self._bad_steps > (_OVERFLOWS_IN_A_ROW if skips_steps else 0):
            _stop(runner, "the loss")

    def check_weights(self, runner: Runner) -> None:
        """Check every tensor that a checkpoint would store."""
        for name, tensor in runner.model.state_dict().items():
            if isinstance(tensor, Tensor) and not tensor.isfinite().all():
                _stop(runner, name)


def _stop(runner: Runner, culprit: str) -> NoReturn:
    raise TrainingError(
        f"{runner.work_dir}: training diverged in epoch {runner.epoch + 1}, where {culprit} is not "
        "finite; earlier checkpoints are kept; lower the learning rate, or leave --amp out"
    )
