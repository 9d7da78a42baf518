#!/usr/bin/env python
"""Count what a config's loss would cost on a GPU, on a fake device that computes nothing."""

import argparse
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import torch.nn.functional as F
from mmengine import Config, DefaultScope
from mmengine.dataset import pseudo_collate
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

import cjl_mm.plugin  # noqa: F401  isort: skip
from mmpose.registry import DATASETS, MODELS

from cjl_mm.compat import cuda_op
from cjl_mm.engine import load_config

aten = torch.ops.aten
_CELLS_IN_DISCS = 1000  # stands in for a count that only real targets would give


@dataclass
class Counts:
    """The host's waits for the GPU by their cause, and the forward pass's FLOPs by their kind."""

    batch_tensors: int = 0
    syncs: Counter[str] = field(default_factory=Counter)
    flops: Counter[str] = field(default_factory=Counter)


class Counting(TorchDispatchMode):
    """Answer the calls whose results depend on data, and count those that would wait for it."""

    def __init__(self) -> None:
        super().__init__()
        self.counts = Counts()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        first: Any = args[0] if args else None
        is_remote = torch.is_tensor(first) and first.device.type != "cpu"
        if op is aten.nonzero.default and is_remote:
            self.counts.syncs["nonzero"] += 1
            return first.new_empty(_CELLS_IN_DISCS, first.ndim, dtype=torch.long)
        if op is aten._local_scalar_dense.default and is_remote:
            self.counts.syncs["a number to the host"] += 1
            return True if first.dtype == torch.bool else 1
        target = torch.device(kwargs.get("device") or "cpu")
        if op is aten._to_copy.default and "device" in kwargs and target.type != first.device.type:
            self.counts.syncs["a blocking copy"] += not kwargs.get("non_blocking")
            dtype = kwargs.get("dtype") or first.dtype
            return torch.zeros(first.shape, dtype=dtype, device=target)
        result = op(*args, **kwargs)
        if count := flop_registry.get(op.overloadpacket):
            kind = "convolutions" if "conv" in op.__name__ else "products"
            precision = str(first.dtype).removeprefix("torch.")
            self.counts.flops[f"{kind} in {precision}"] += count(*args, **kwargs, out_val=result)
        return result


class _FakeKernels:
    @staticmethod
    def ms_deform_attn_forward(value: Any, *tensors: Any, im2col_step: int) -> torch.Tensor:
        if not all(tensor.is_cuda and tensor.is_contiguous() for tensor in (value, *tensors)):
            raise RuntimeError("the op takes contiguous CUDA tensors")
        return value.new_empty(*tensors[2].shape[:2], value.shape[2] * value.shape[3])


def model_and_batch(cfg: Config) -> tuple[Any, dict[str, Any]]:
    """Build a config's model without weights, and one sample from a warp of the atlas."""
    own = cfg.train_dataloader.dataset
    films = dict(type="AtlasDataset", num_films=1, schema=own.schema, pipeline=own.pipeline)
    with DefaultScope.overwrite_default_scope("mmpose"):
        with torch.device("meta"):
            model = MODELS.build(cfg.model)
        return model.train(), pseudo_collate([DATASETS.build(films)[0]])


def loss_on_a_fake_gpu(model: Any, batch: dict[str, Any], amp: bool = False) -> tuple[Any, Counts]:
    """Compute the loss on a fake GPU, where a tensor that stayed on the CPU raises an error."""
    with ExitStack() as stack:
        stack.enter_context(FakeTensorMode(allow_non_fake_inputs=True))
        stack.enter_context(torch.no_grad())  # autograd would ask the driver for a stream
        stack.enter_context(patch.object(cuda_op, "prepare_cuda_op", lambda _: True))
        stack.enter_context(patch.object(cuda_op.mmcv_attention, "ext_module", _FakeKernels))
        stack.enter_context(patch.object(torch.cuda, "is_available", lambda: True))
        stack.enter_context(patch.object(torch.cuda, "is_bf16_supported", lambda: True))
        # Its fake kernel would be counted as products in fp32, and a real one is fused.
        stack.enter_context(patch.object(F, "scaled_dot_product_attention", _fused_attention))
        # MMPose's heads log their accuracy through NumPy.
        stack.enter_context(patch.object(FakeTensor, "numpy", lambda it: np.zeros(it.shape, "f4")))
        _move(model, "cuda")
        counting = stack.enter_context(Counting())
        inputs = torch.stack(batch["inputs"]).to("cuda")
        samples = [sample.to("cuda") for sample in batch["data_samples"]]
        counting.counts = Counts(batch_tensors=counting.counts.syncs.total())
        with torch.autocast("cuda", torch.bfloat16, enabled=amp):
            losses = model(inputs, samples, mode="loss")
        return model.parse_losses(losses)[0], counting.counts


def _fused_attention(query: Any, key: Any, value: Any, *_: Any, **__: Any) -> torch.Tensor:
    return query + (key + value).sum(dim=2, keepdim=True)


def _move(model: torch.nn.Module, device: str) -> None:
    for module in model.modules():
        for tensors in (module._parameters, module._buffers):
            for name, tensor in tensors.items():
                if tensor is not None:
                    empty = torch.empty(tensor.shape, dtype=tensor.dtype, device=device)
                    tensors[name] = empty.requires_grad_(tensor.requires_grad)  # type: ignore


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default="configs/cjl_vitb_vgg19.py")
    config = load_config(parser.parse_args().config)
    for with_amp in (False, True):
        _, counts = loss_on_a_fake_gpu(*model_and_batch(config), with_amp)
        print("With --amp" if with_amp else "Without --amp")
        print(f"  tensors of a film to copy to the GPU: {counts.batch_tensors}")
        print(f"  host syncs in the loss: {counts.syncs.total()}", dict(+counts.syncs))
        for kind, flops in sorted(counts.flops.items()):
            print(f"  {kind}: {flops / 1e9:.1f} GFLOP a film, forward")
