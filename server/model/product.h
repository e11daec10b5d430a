// A layer's matrix products. On a narrow one BLAS would spend longer on repacking the jet arrays
// than on multiplying them, so those go to kernels that read them in place.
#pragma once

#include <ATen/core/Tensor.h>

namespace pinnion::model {

// out = matrix * in, or that added to out.
void Multiply(const at::Tensor& matrix, const at::Tensor& in, const at::Tensor& out,
              bool add = false);

// gradient += adjoint * inputᵀ
void AddGradient(const at::Tensor& adjoint, const at::Tensor& input, const at::Tensor& gradient);

}  // namespace pinnion::model
