"""The code that GPUs run, on devices that compute nothing."""

import re
import runpy

import pytest
import torch

from cjl_mm.engine import load_config
from cjl_mm.engine.configs import parts
from cjl_mm.models import CJLHead
from tests.helpers import DEMO, MODEL_CONFIGS, PAPER, ROOT

TOOL = runpy.run_path(ROOT / "benchmarks/gpu_path.py")
model_and_batch, loss_on_a_fake_gpu = TOOL["model_and_batch"], TOOL["loss_on_a_fake_gpu"]
# The others repeat these parts at another size, or have only parts of MMPose and timm.
_REPEATS = r"zoo/|baselines/(?!compact/)|.*(hrnet|finetune|demo|cjl_compact|shipped|coarse)"
DISTINCT_CONFIGS = [name for name in MODEL_CONFIGS if not re.match(_REPEATS, name)]


def small(path):
    cfg = load_config(path, {"input_size": (96, 128)})
    if cfg.model.get("head", {}).get("type") == "FPAHead":  # else it runs 19 ResNets many times
        cfg.model.head.update(share_trunk=True, train_steps=2)
    for part in parts(cfg.model):  # the blocks of a ViT are all alike
        if part.get("type") == "TimmViT":
            part.depth = 3
    return cfg


@pytest.mark.slow
@pytest.mark.parametrize("name", DISTINCT_CONFIGS)
def test_a_configs_loss_runs_on_a_gpu(name):
    model, batch = model_and_batch(small(ROOT / "configs" / name))
    loss, _ = loss_on_a_fake_gpu(model, batch, amp=True)
    assert (loss.device.type, loss.dtype) == ("cuda", torch.float32)


def test_a_tensor_that_stays_on_the_cpu_is_caught(monkeypatch):
    monkeypatch.setattr(CJLHead, "_normals", lambda _, contours, points: torch.zeros(points.shape))
    with pytest.raises(RuntimeError, match=r"(?i)device"):
        loss_on_a_fake_gpu(*model_and_batch(small(DEMO)))


def test_the_papers_loss_waits_once_for_the_gpu_and_has_no_product_in_fp32():
    _, counts = loss_on_a_fake_gpu(*model_and_batch(small(PAPER)), amp=True)
    assert +counts.syncs == {"nonzero": 1}
    assert set(counts.flops) == {"convolutions in bfloat16", "products in bfloat16"}
