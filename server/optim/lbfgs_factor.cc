#include "server/optim/lbfgs_factor.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include <cmath>
#include <memory>

#include "server/optim/lbfgs.h"
#include "server/optim/vectors.h"

namespace pinnion::optim {
namespace {

// F = [root_gamma (I - VᵀY), Vᵀ], in float64, for pairs scaled so that each sᵀy is 1.
struct Factor {
  at::Tensor v, y;  // [pairs, weights]
  double root_gamma;

  at::Tensor Times(const at::Tensor& x) const {
    const at::Tensor head = x.narrow(0, 0, v.size(1)) * root_gamma;
    return head.addmv(v.t(), x.narrow(0, v.size(1), v.size(0)) - y.mv(head));
  }

  at::Tensor TransposeTimes(const at::Tensor& x) const {
    const at::Tensor tail = v.mv(x);
    return at::cat({x.addmv(y.t(), tail, root_gamma, -root_gamma), tail});
  }
};

std::optional<Factor> MakeFactor(const at::Tensor& steps, const at::Tensor& changes) {
  const at::Tensor s = steps.to(at::kDouble, /*non_blocking=*/false, /*copy=*/true);
  const at::Tensor y = changes.to(s.options(), /*non_blocking=*/false, /*copy=*/true);
  // A pair without positive curvature turns to NaN here.
  const at::Tensor scale = (s * y).sum(1, /*keepdim=*/true).rsqrt();
  s.mul_(scale);
  y.mul_(scale);
  // v_i = s_i - sum over newer j of (s_i . y_j) v_j is back substitution.
  Factor factor{at::linalg_solve_triangular(s.mm(y.t()), s, /*upper=*/true), y, 1 / Norm(y[-1])};
  if (!std::isfinite(Norm(factor.v) + Norm(y) + factor.root_gamma)) return std::nullopt;
  return factor;
}

}  // namespace

std::optional<Preconditioned> PreconditionByLbfgs(const LinearOperator& hessian, const State& state,
                                                  std::optional<int64_t> weights) {
  if (!state.contains(kLbfgsSteps) || !state.contains(kLbfgsGradientChanges)) return std::nullopt;
  const at::Tensor& s = state.at(kLbfgsSteps);
  const at::Tensor& y = state.at(kLbfgsGradientChanges);
  const auto is_matrix = [](const at::Tensor& tensor) {
    return tensor.defined() && tensor.is_floating_point() && tensor.dim() == 2 &&
           tensor.numel() > 0;
  };
  if (!is_matrix(s) || !is_matrix(y) || s.sizes() != y.sizes() || s.size(0) > kMaxLbfgsHistory ||
      s.size(1) != weights.value_or(s.size(1))) {
    return std::nullopt;
  }
  const std::optional<Factor> made = MakeFactor(s, y);
  if (!made) return std::nullopt;

  const auto product = [hessian, factor = std::make_shared<Factor>(*made)](const at::Tensor& x) {
    // Moves the pairs on the first call only.
    factor->v = factor->v.to(x.device());
    factor->y = factor->y.to(x.device());
    const at::Tensor image = InFloat64(hessian, x.scalar_type())(factor->Times(x.to(at::kDouble)));
    return factor->TransposeTimes(image).to(x.scalar_type());
  };
  return Preconditioned{product, s.size(0) + s.size(1)};
}

}  // namespace pinnion::optim
