import pytest
from torch.optim.optimizer import register_optimizer_step_pre_hook

from cjl_mm.engine import launch
from tests.training import short_config

MILESTONE = [dict(type="MultiStepLR", milestones=[2], gamma=0.1)]


def rates(work_dir, resume=None, **options):
    """Train, and return the rate of each step's first group of parameters."""
    seen = []
    with register_optimizer_step_pre_hook(
        lambda optimiser, *_: seen.append(optimiser.param_groups[0]["lr"])
    ):
        cfg = short_config(work_dir, input_size=(64, 64), **options)
        launch.train(cfg, resume, validate=False)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes", [{}, {"param_scheduler": MILESTONE}, {"optim_wrapper.optimizer.lr": 1e-3}]
)
def test_a_resumed_run_has_the_rates_of_a_whole_run_of_its_config(tmp_path, changes):
    longer = {"train_cfg.max_epochs": 3, **changes}
    done = len(rates(tmp_path / "parted"))
    whole = rates(tmp_path / "whole", **longer)
    assert rates(tmp_path / "parted", "auto", **longer) == pytest.approx(whole[done:])
    assert len(set(whole[done:])) > 1 < len(whole[done:])
