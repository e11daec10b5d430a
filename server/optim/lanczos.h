// The spectral density of a symmetric matrix, by stochastic Lanczos quadrature.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "server/optim/objective.h"

namespace pinnion::optim {

// The mean of f over the eigenvalues is about the sum of weights[i] * f(nodes[i]).
struct Quadrature {
  std::vector<double> nodes;    // Ascending.
  std::vector<double> weights;  // They sum to 1.
};

// Runs up to `steps` Lanczos steps from each of `probes` Rademacher vectors. `matrix` gets vectors
// with `options`. The result is empty as soon as a product is not finite.
Quadrature SpectralDensity(const LinearOperator& matrix, int64_t size,
                           const at::TensorOptions& options, int steps, int probes, uint64_t seed);

}  // namespace pinnion::optim
