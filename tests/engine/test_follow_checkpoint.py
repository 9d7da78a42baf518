import pytest
from mmengine import Config

import tests.training  # noqa: F401
from cjl_mm.engine import follow_checkpoint, load_config
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("trained_with", "kept"),
    [({}, False), (dict(context_side=None), False), (dict(context_side=0.9), True)],
)
def test_wide_patches_are_kept_only_for_a_refiner_that_learned_them(trained_with, kept):
    cfg = load_config(ROOT / "configs/fast_recipe/teacher_refiner.py")
    run = Config(dict(model=dict(refinement=dict(**trained_with, passes=1))))
    follow_checkpoint(cfg, dict(cfg=run.pretty_text))
    assert ("context_side" in cfg.model.refinement) == kept
