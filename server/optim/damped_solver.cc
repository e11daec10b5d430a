#include "server/optim/damped_solver.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/geqrf.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/ormqr.h>

#include <cmath>

#include "server/optim/gram.h"
#include "server/optim/vectors.h"

namespace pinnion::optim {
namespace {

// Large buffers are kept, since fresh pages cost as much as a tenth of a step.
void Reserve(at::Tensor& buffer, int64_t rows, int64_t columns, const at::Tensor& like) {
  if (buffer.defined() && buffer.size(0) == rows && buffer.size(1) == columns) return;
  buffer = at::Tensor();
  buffer = at::empty({rows, columns}, like.options());
}

}  // namespace

double DampedSolver::CholeskyFloor(at::ScalarType type) { return Epsilon(type) / 4; }
double DampedSolver::Floor(at::ScalarType type) { return std::pow(Epsilon(type), 2) / 100; }

void DampedSolver::Reset(const at::Tensor& jacobian) {
  jacobian_ = jacobian;
  has_gram_ = false;
}

void DampedSolver::FactorByQr(const at::Tensor& wide, double shift) {
  const int64_t size = wide.size(0);
  const int64_t extra = shift > 0 ? size : 0;
  upper_ = reflectors_ = at::Tensor();
  Reserve(work_, size, wide.size(1) + extra, wide);
  work_.narrow(1, 0, wide.size(1)).copy_(wide);
  work_.narrow(1, wide.size(1), extra).zero_().diagonal().fill_(shift);
  reflectors_ = work_.t();
  tau_ = at::empty({size}, wide.options());
  at::geqrf_out(reflectors_, tau_, reflectors_);
  // Compact, because the triangular solver would otherwise copy it in each call.
  upper_ = work_.narrow(1, 0, size).contiguous().t();
}

bool DampedSolver::FactorByCholesky(const at::Tensor& wide, double damping) {
  const int64_t size = wide.size(0);
  if (!has_gram_) {
    Reserve(gram_, size, size, wide);
    Gram(wide, gram_.zero_());
    has_gram_ = true;
  }
  upper_ = reflectors_ = at::Tensor();
  Reserve(work_, size, size, wide);
  work_.copy_(gram_).diagonal().add_(gram_.trace() * damping);
  upper_ = work_.t();
  at::Tensor status = at::empty({}, wide.options().dtype(at::kInt));
  at::linalg_cholesky_ex_out(upper_, status, upper_, /*upper=*/true);
  return status.item<int>() == 0;
}

bool DampedSolver::Factor(double damping) {
  dual_ = jacobian_.size(1) < jacobian_.size(0);
  const at::Tensor wide = dual_ ? jacobian_.t() : jacobian_;
  if (damping >= CholeskyFloor(wide.scalar_type())) {
    if (!FactorByCholesky(wide, damping)) return false;
  } else {
    const at::Tensor flat = jacobian_.view(-1);
    const double shift = std::sqrt(damping * flat.dot(flat).item<double>());
    // Damping at the level of rounding matters only if J is singular, and can double the work.
    const bool plain = damping <= 1e4 * Floor(wide.scalar_type());
    if (plain) FactorByQr(wide, 0);
    if (!plain || !(upper_.diagonal().abs().min().item<double>() > 10 * shift)) {
      FactorByQr(wide, shift);
    }
  }
  // LAPACK can report success with a factor that is not finite.
  return std::isfinite(upper_.diagonal().abs().log().sum().item<double>());
}

at::Tensor DampedSolver::SolveGram(const at::Tensor& v) const {
  const at::Tensor half = at::linalg_solve_triangular(upper_.t(), v.unsqueeze(1), /*upper=*/false);
  return at::linalg_solve_triangular(upper_, half, /*upper=*/true).squeeze(1);
}

at::Tensor DampedSolver::Invert(const at::Tensor& g) const {
  return dual_ ? g.add(Solve(jacobian_.t().mv(g))) : SolveGram(g);  // Woodbury's identity.
}

at::Tensor DampedSolver::Solve(const at::Tensor& b) const {
  if (dual_) return -jacobian_.mv(SolveGram(b));
  if (!reflectors_.defined()) return -SolveGram(jacobian_.mv(b));
  const int64_t size = upper_.size(0);
  const at::Tensor padded =
      at::constant_pad_nd(b, {0, reflectors_.size(0) - b.size(0)}).unsqueeze(1);
  const at::Tensor rotated = at::ormqr(reflectors_, tau_, padded, true, /*transpose=*/true);
  return -at::linalg_solve_triangular(upper_, rotated.narrow(0, 0, size), true).squeeze(1);
}

}  // namespace pinnion::optim
