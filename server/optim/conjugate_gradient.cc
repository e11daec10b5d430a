#include "server/optim/conjugate_gradient.h"

#include <cmath>

#include "server/optim/vectors.h"

namespace pinnion::optim {

CgResult ConjugateGradient(const LinearOperator& matrix, const LinearOperator& preconditioner,
                           const at::Tensor& right_side, const at::Tensor& guess,
                           const CgLimits& limits, const std::function<bool()>& interrupted) {
  const at::Tensor x = right_side.new_zeros(right_side.sizes());
  const at::Tensor residual = right_side.clone();
  // The best multiple is never a worse start than zero, which the guess itself often is.
  if (guess.defined()) {
    const at::Tensor image = matrix(guess);
    const double curvature = Dot(guess, image);
    if (curvature > 0 && std::isfinite(curvature)) {
      const double length = Dot(guess, right_side) / curvature;
      x.add_(guess, length);
      residual.sub_(image, length);
    }
  }

  const double target = limits.tolerance * Norm(right_side);
  at::Tensor direction;
  double last_product = 0;
  int iterations = 0;
  while (iterations < limits.iterations && Norm(residual) > target && !interrupted()) {
    const at::Tensor preconditioned = preconditioner(residual);
    const double product = Dot(residual, preconditioned);
    direction =
        iterations == 0 ? preconditioned : preconditioned.add(direction, product / last_product);
    last_product = product;

    const at::Tensor image = matrix(direction);
    const double curvature = Dot(direction, image);
    ++iterations;
    if (!(curvature > 0 && std::isfinite(curvature))) {
      // With nothing yet to show, step as if the curvature were positive: that leaves a saddle.
      if (iterations == 1 && curvature < 0) x.add_(direction, product / -curvature);
      break;
    }
    x.add_(direction, product / curvature);
    residual.sub_(image, product / curvature);
  }
  // Only a guess can turn x uphill, for it is not conjugate to the later directions.
  if (Dot(x, right_side) < 0) x.neg_();
  return {x, iterations};
}

}  // namespace pinnion::optim
