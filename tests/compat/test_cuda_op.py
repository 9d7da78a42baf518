import copy

import pytest
import torch
from torch.utils.cpp_extension import CUDA_HOME

from cjl_mm.compat import cuda_op
from cjl_mm.compat.stand_ins import StandIn
from cjl_mm.models.necks.cross_attention import CrossAttention


@pytest.mark.skipif(not (CUDA_HOME and torch.version.cuda), reason="needs nvcc and a CUDA torch")
def test_the_op_compiles_and_takes_mmcvs_arguments(monkeypatch):
    if not torch.cuda.is_available():
        monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "8.6")
    op = cuda_op.build_cuda_op()
    for function, tensors in ((op.ms_deform_attn_forward, 5), (op.ms_deform_attn_backward, 9)):
        with pytest.raises(RuntimeError, match="must be a CUDA tensor"):
            function(*[torch.zeros(1)] * tensors, im2col_step=1)


def test_a_failed_build_warns_and_falls_back(monkeypatch):
    def fail():
        raise OSError("no nvcc")

    monkeypatch.setattr(cuda_op, "build_cuda_op", fail)
    monkeypatch.setattr(cuda_op.mmcv_attention, "ext_module", StandIn("mmcv._ext", "mmcv"))
    monkeypatch.setattr(cuda_op.mmcv_attention, "IS_CUDA_AVAILABLE", True)
    with pytest.warns(UserWarning, match="install nvcc"):
        assert not cuda_op.prepare_cuda_op.__wrapped__()
    assert not cuda_op.mmcv_attention.IS_CUDA_AVAILABLE


def test_a_full_mmcv_keeps_its_own_op(monkeypatch):
    monkeypatch.setattr(cuda_op.mmcv_attention, "ext_module", own := object())
    assert cuda_op.prepare_cuda_op.__wrapped__()
    assert cuda_op.mmcv_attention.ext_module is own


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("amp", [False, True])
@pytest.mark.parametrize("batch", [2, 65])
def test_the_op_equals_the_cpu_path(batch, amp):
    assert cuda_op.prepare_cuda_op()
    torch.manual_seed(0)
    on_cpu = CrossAttention(32, num_levels=2, num_heads=2, num_points=4, value_ratio=1)
    for parameter in on_cpu.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    query, value = torch.randn(batch, 12, 32), torch.randn(batch, 60, 32)

    def output_and_gradients(module, device):
        with torch.autocast("cuda", enabled=amp):
            output = module(query.to(device), [(4, 3)], value.to(device), [(8, 6), (4, 3)])
        output.square().mean().backward()
        return [each.cpu() for each in (output, *(p.grad for p in module.parameters()))]

    on_gpu = output_and_gradients(copy.deepcopy(on_cpu).cuda(), "cuda")
    torch.testing.assert_close(on_gpu, output_and_gradients(on_cpu, "cpu"), atol=1e-4, rtol=1e-3)
