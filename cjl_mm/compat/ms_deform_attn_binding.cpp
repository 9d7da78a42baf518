// Exposes the two kernels of mmcv's deformable attention under the names that mmcv calls.
#include <ATen/DeviceGuard.h>
#include <torch/csrc/utils/pybind.h>  // torch/extension.h would take three times as long to compile

using at::Tensor;

Tensor ms_deform_attn_cuda_forward(const Tensor &, const Tensor &, const Tensor &, const Tensor &,
                                   const Tensor &, int);
void ms_deform_attn_cuda_backward(const Tensor &, const Tensor &, const Tensor &, const Tensor &,
                                  const Tensor &, const Tensor &, Tensor &, Tensor &, Tensor &, int);

// The kernels start on the current GPU, so each call first switches to that of its tensors.
template <auto kernel, typename... Rest>
auto on_own_device(const Tensor &value, Rest... rest) {
  const at::DeviceGuard guard(value.device());
  return kernel(value, rest...);
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  using pybind11::arg;
  module.def("ms_deform_attn_forward",
             &on_own_device<ms_deform_attn_cuda_forward, Tensor, Tensor, Tensor, Tensor, int>,
             arg("value"), arg("shapes"), arg("starts"), arg("locations"), arg("weights"),
             arg("im2col_step"));
  module.def("ms_deform_attn_backward",
             &on_own_device<ms_deform_attn_cuda_backward, Tensor, Tensor, Tensor, Tensor, Tensor,
                            Tensor, Tensor, Tensor, int>,
             arg("value"), arg("shapes"), arg("starts"), arg("locations"), arg("weights"),
             arg("grad_output"), arg("grad_value"), arg("grad_locations"), arg("grad_weights"),
             arg("im2col_step"));
}
