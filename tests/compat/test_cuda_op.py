import subprocess

import pytest
import torch
from torch.utils.cpp_extension import CUDA_HOME

from cjl_mm.compat import cuda_op
from cjl_mm.compat.stand_ins import StandIn
from tools.gpu_check import attention_difference

in_pytorch = cuda_op.mmcv_attention.multi_scale_deformable_attn_pytorch


class Kernels:
    """The op's two functions on the CPU. A broken one leaves its results at zero, as mmcv's do."""

    def __init__(self, broken=None):
        self.broken = broken

    def ms_deform_attn_forward(self, value, shapes, starts, locations, weights, im2col_step):
        return in_pytorch(value, shapes, locations, weights) * (self.broken != "forward")

    @torch.enable_grad()
    def ms_deform_attn_backward(self, value, shapes, starts, locations, weights, *rest, **_):
        grad_output, *results = rest
        inputs = [tensor.detach().requires_grad_() for tensor in (value, locations, weights)]
        output = in_pytorch(inputs[0], shapes, *inputs[1:])
        gradients = torch.autograd.grad(output, inputs, grad_output)
        for result, gradient in zip(results, gradients, strict=True):
            result += gradient * (self.broken != "backward")


@pytest.fixture
def prepare(monkeypatch):
    """Prepare the op afresh, on the CPU, with this in the place of mmcv's extension."""

    def with_extension(extension):
        monkeypatch.setattr(cuda_op.mmcv_attention, "ext_module", extension)
        return cuda_op.prepare_cuda_op.__wrapped__("cpu")

    return with_extension


@pytest.mark.slow
@pytest.mark.skipif(not (CUDA_HOME and torch.version.cuda), reason="needs nvcc and a CUDA torch")
def test_the_op_compiles_and_takes_mmcvs_arguments(monkeypatch):
    if not torch.cuda.is_available():
        monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "8.6")
    op = cuda_op.build_cuda_op()
    for function, tensors in ((op.ms_deform_attn_forward, 5), (op.ms_deform_attn_backward, 9)):
        with pytest.raises(RuntimeError, match="must be a CUDA tensor"):
            function(*[torch.zeros(1)] * tensors, im2col_step=1)


@pytest.mark.parametrize(
    "error",
    [OSError("no nvcc"), ValueError("Unknown CUDA arch"), subprocess.CalledProcessError(1, "c++")],
)
def test_a_failed_build_warns_and_falls_back(monkeypatch, prepare, error):
    def fail():
        raise error

    monkeypatch.setattr(cuda_op, "build_cuda_op", fail)
    with pytest.warns(UserWarning, match="install nvcc"):
        assert not prepare(StandIn("mmcv._ext", "mmcv"))


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_a_full_mmcv_keeps_its_own_op_and_the_check_leaves_the_seed_alone(prepare, mode):
    seed = torch.get_rng_state()
    with mode():
        assert prepare(own := Kernels())
    assert cuda_op.mmcv_attention.ext_module is own
    assert torch.equal(torch.get_rng_state(), seed)


@pytest.mark.parametrize("kernel", ["forward", "backward"])
def test_a_kernel_that_returns_zeros_is_not_used(prepare, kernel):
    with pytest.warns(UserWarning, match="wrong results"):
        assert not prepare(Kernels(broken=kernel))


def test_the_op_gets_its_levels_as_mmcvs_module_would_give_them(prepare, monkeypatch):
    class Checking(Kernels):
        def ms_deform_attn_forward(self, value, shapes, starts, *rest, im2col_step):
            assert (shapes.tolist(), starts.tolist()) == ([[8, 6], [4, 3]], [0, 48])
            assert len(value) % im2col_step == 0
            return super().ms_deform_attn_forward(value, shapes, starts, *rest, im2col_step)

    assert prepare(Checking())
    monkeypatch.setattr(cuda_op, "prepare_cuda_op", lambda _: True)
    shapes = [(8, 6), (4, 3)]
    values, *points = map(torch.rand, [(65, 60, 2, 4), (65, 5, 2, 2, 4, 2), (65, 5, 2, 2, 4)])
    expected = in_pytorch(values, shapes, *points)
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    assert torch.equal(cuda_op.sample_deformably(values, shapes, *points), expected)


@pytest.mark.parametrize("gpu", [0, 1])
@pytest.mark.parametrize("batch", [2, 65])
def test_the_op_equals_the_cpu_path(batch, gpu):
    if gpu >= torch.cuda.device_count():
        pytest.skip(f"needs GPU {gpu}")
    assert cuda_op.prepare_cuda_op(f"cuda:{gpu}")
    assert attention_difference(f"cuda:{gpu}", batch) < cuda_op.TOLERANCE
