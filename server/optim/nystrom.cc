#include "server/optim/nystrom.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_svd.h>
#include <ATen/ops/randn.h>

#include <algorithm>
#include <cmath>

#include "server/optim/vectors.h"

namespace pinnion::optim {

std::optional<Nystrom> SketchNystrom(const LinearOperator& matrix, const at::Tensor& like, int rank,
                                     const at::Generator& random,
                                     const std::function<bool()>& interrupted) {
  const int64_t size = like.numel();
  const int64_t count = std::min<int64_t>(rank, size);
  // Drawn on the CPU, so that a seed means the same on every device.
  const at::Tensor probes =
      std::get<0>(
          at::linalg_qr(
              at::randn({count, size}, random, at::kFloat).to(like.device(), at::kDouble).t()))
          .t()
          .contiguous();
  const at::Tensor images = probes.new_empty({count, size});
  for (int64_t i = 0; i < count; ++i) {
    if (interrupted()) return std::nullopt;
    images[i].copy_(matrix(probes[i]));
  }
  const double noise = std::sqrt(size) * Epsilon(like.scalar_type()) * Norm(images);
  if (!std::isfinite(noise)) return std::nullopt;
  if (noise == 0) return Nystrom{probes.new_zeros({count}), probes, 0};

  // Sketch A + shift I, with a shift that makes the core safely definite. A barely definite core
  // would invent huge eigenvalues.
  const auto [core_values, core_vectors] = at::linalg_eigh(probes.mm(images.t()));
  const double shift = noise + 2 * std::max(0.0, -core_values[0].item<double>());
  const at::Tensor root =
      (core_vectors / (core_values + shift).sqrt()).t().mm(images.add_(probes, shift));
  const auto [vectors, singular_values, unused] = at::linalg_svd(root.t(), /*full_matrices=*/false);
  return Nystrom{(singular_values.square() - shift).clamp_min(0), vectors.t().contiguous(), noise};
}

LinearOperator NystromPreconditioner(const Nystrom& sketch, double damping) {
  if (sketch.noise == 0) return [](const at::Tensor& v) { return v.clone(); };
  const at::Tensor damped = (sketch.values + damping).clamp_min(sketch.noise);
  return [vectors = sketch.vectors, change = damped[-1] / damped - 1](const at::Tensor& v) {
    return v.addmv(vectors.t(), change * vectors.mv(v));
  };
}

}  // namespace pinnion::optim
