// The Gram matrix, in half the work of a general product.
#pragma once

#include <ATen/core/Tensor.h>

namespace pinnion::optim {

// Writes the lower triangle of a * aᵀ into the contiguous `out`. Either `a` or aᵀ is contiguous.
void Gram(const at::Tensor& a, const at::Tensor& out);

}  // namespace pinnion::optim
