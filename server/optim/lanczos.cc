#include "server/optim/lanczos.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_eigh.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <utility>

#include "server/optim/vectors.h"

namespace pinnion::optim {
namespace {

// The tridiagonal form of `matrix` on the Krylov space of basis[0], as its lower triangle on the
// CPU. Fills the other rows of `basis`. Nothing if a product is not finite.
std::optional<at::Tensor> Tridiagonalize(const LinearOperator& matrix, const at::Tensor& basis,
                                         double epsilon) {
  std::vector<double> diagonal, subdiagonal;
  double largest = 0;
  for (int64_t step = 1;; ++step) {
    const at::Tensor known = basis.narrow(0, 0, step);
    at::Tensor next = matrix(known[-1]);
    diagonal.push_back(Dot(next, known[-1]));
    const double norm = Norm(next);
    if (!std::isfinite(norm)) return std::nullopt;
    if (step == basis.size(0)) break;

    // Gram-Schmidt twice: once is not enough when nearly all of the vector cancels.
    for (int pass = 0; pass < 2; ++pass) next = next.addmv(known.t(), known.mv(next), 1, -1);
    const double remainder = Norm(next);
    largest = std::max(largest, norm);
    // The space is invariant but for rounding, so the quadrature is already exact.
    if (remainder <= 4 * epsilon * largest) break;
    subdiagonal.push_back(remainder);
    basis[step].copy_(next / remainder);
  }
  at::Tensor tridiagonal = FromHost(diagonal, at::kDouble).diag();
  tridiagonal.diagonal(-1).copy_(FromHost(subdiagonal, at::kDouble));
  return tridiagonal;
}

}  // namespace

Quadrature SpectralDensity(const LinearOperator& matrix, int64_t size,
                           const at::TensorOptions& options, int steps, int probes, uint64_t seed) {
  if (size < 1 || steps < 1) return {};
  const at::ScalarType type = options.dtype().toScalarType();
  const at::Tensor basis =
      at::empty({std::min<int64_t>(steps, size), size}, options.dtype(at::kDouble));
  std::mt19937_64 random(seed);
  std::vector<double> start(size);
  const double entry = 1 / std::sqrt(size);

  std::vector<std::pair<double, double>> points;
  for (int probe = 0; probe < probes; ++probe) {
    std::ranges::generate(start, [&] { return random() % 2 == 0 ? entry : -entry; });
    basis[0].copy_(FromHost(start, at::kDouble));
    const auto tridiagonal = Tridiagonalize(InFloat64(matrix, type), basis, Epsilon(type));
    if (!tridiagonal) return {};
    const auto [values, vectors] = at::linalg_eigh(*tridiagonal);
    const std::vector<double> nodes = ToHost(values);
    const std::vector<double> weights = ToHost(vectors[0].square() / probes);
    for (size_t i = 0; i < nodes.size(); ++i) points.emplace_back(nodes[i], weights[i]);
  }

  std::ranges::sort(points);
  Quadrature quadrature;
  for (const auto& [node, weight] : points) {
    quadrature.nodes.push_back(node);
    quadrature.weights.push_back(weight);
  }
  return quadrature;
}

}  // namespace pinnion::optim
