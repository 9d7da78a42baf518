// Exposes the two kernels of mmcv's deformable attention under the names that mmcv calls.
#include <torch/extension.h>

using at::Tensor;

Tensor ms_deform_attn_cuda_forward(const Tensor &, const Tensor &, const Tensor &, const Tensor &,
                                   const Tensor &, int);
void ms_deform_attn_cuda_backward(const Tensor &, const Tensor &, const Tensor &, const Tensor &,
                                  const Tensor &, const Tensor &, Tensor &, Tensor &, Tensor &, int);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  using pybind11::arg;
  module.def("ms_deform_attn_forward", &ms_deform_attn_cuda_forward, arg("value"), arg("shapes"),
             arg("starts"), arg("locations"), arg("weights"), arg("im2col_step"));
  module.def("ms_deform_attn_backward", &ms_deform_attn_cuda_backward, arg("value"), arg("shapes"),
             arg("starts"), arg("locations"), arg("weights"), arg("grad_output"), arg("grad_value"),
             arg("grad_locations"), arg("grad_weights"), arg("im2col_step"));
}
