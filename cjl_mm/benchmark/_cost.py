"""What a model costs to run."""

import statistics
import time
from collections.abc import Mapping
from typing import Any

import torch
from mmengine import Config, DefaultScope
from mmengine.dataset import pseudo_collate
from mmengine.runner import load_checkpoint
from mmpose.registry import DATASETS, MODELS
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from cjl_mm.benchmark._entry import Cost

_TIMED_ROUNDS = 7


def measure_cost(cfg: Config, checkpoint: str | None = None) -> Cost:
    """Measure one test film's passage from its view to its landmarks, on a GPU if there is one.

    Without a checkpoint the weights are random, which takes the same operations.
    """
    with DefaultScope.overwrite_default_scope("mmpose"):
        model, dataset = MODELS.build(cfg.model), DATASETS.build(cfg.test_dataloader.dataset)
    if checkpoint:
        load_checkpoint(model, checkpoint, "cpu")
    model.to("cuda" if torch.cuda.is_available() else "cpu").eval().requires_grad_(False)

    seconds = []
    for _ in range(1 + _TIMED_ROUNDS):  # the first warms up
        batch = pseudo_collate([dataset[0]])
        start = time.perf_counter()
        model.test_step(batch)  # it returns NumPy arrays, so a GPU has finished
        seconds.append(time.perf_counter() - start)
    # The counter cannot see into the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model.test_step(pseudo_collate([dataset[0]]))
    return Cost(
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        macs=counter.get_total_flops() // 2,
        seconds=statistics.median(seconds[1:]),
    )


def starts_pretrained(part: Any) -> bool:
    """Tell whether any component of a config's ``model`` starts from stored weights."""
    if not isinstance(part, Mapping):
        return False
    own = part.get("pretrained", part.get("type") in ("TimmCNN", "TimmViT", "Pretrained"))
    return bool(own) or any(map(starts_pretrained, part.values()))
