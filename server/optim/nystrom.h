// A randomized low-rank approximation of a symmetric matrix, and the preconditioner made from it.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <functional>
#include <optional>

#include "server/optim/objective.h"

namespace pinnion::optim {

// Uᵀ diag(values) U, in float64.
struct Nystrom {
  at::Tensor values;   // [rank], descending and not negative.
  at::Tensor vectors;  // U: [rank, size], with orthonormal rows.
  double noise = 0;    // Values below this are rounding.
};

// Takes `rank` products with `matrix`, in float64. `like` gives the size, the device and the
// precision that the products really have; `random` is a CPU generator. Returns nothing if it is
// interrupted or a product is not finite.
std::optional<Nystrom> SketchNystrom(const LinearOperator& matrix, const at::Tensor& like, int rank,
                                     const at::Generator& random,
                                     const std::function<bool()>& interrupted);

// For A + damping I: brings each sketched eigenvalue down to the smallest, and leaves the rest.
LinearOperator NystromPreconditioner(const Nystrom& sketch, double damping);

}  // namespace pinnion::optim
