// Preconditioned conjugate gradients for Newton's equations, whose matrix may be indefinite.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "server/optim/objective.h"

namespace pinnion::optim {

struct CgLimits {
  int iterations;
  double tolerance;  // On the residual, relative to the right side.
};

struct CgResult {
  at::Tensor solution;
  int iterations = 0;
};

// Solves A x = b from the best multiple of `guess`, which may be undefined. Stops early where A
// shows curvature that is not positive. Even then xᵀb >= 0, so -x is not uphill for a gradient b.
CgResult ConjugateGradient(const LinearOperator& matrix, const LinearOperator& preconditioner,
                           const at::Tensor& right_side, const at::Tensor& guess,
                           const CgLimits& limits, const std::function<bool()>& interrupted);

}  // namespace pinnion::optim
