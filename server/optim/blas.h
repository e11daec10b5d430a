// The routines of BLAS that LibTorch lacks, on either device. Every matrix has a stride of 1 along
// one of its sides.
#pragma once

#include <ATen/core/Tensor.h>

namespace pinnion::optim {

// Adds a * aᵀ to the upper triangle of the contiguous `out`, in half a general product's work.
void AddGram(const at::Tensor& a, const at::Tensor& out);

// R⁻¹v, or R⁻ᵀv, for the upper triangle R of `upper`. LibTorch's solver is made for many vectors,
// and takes several times as long for one.
at::Tensor SolveTriangle(const at::Tensor& upper, const at::Tensor& v, bool transposed);

}  // namespace pinnion::optim
